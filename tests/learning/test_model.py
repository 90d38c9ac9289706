from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_limits

from experiment.learning.covariance import KINDS, Structure
from experiment.learning.errors import LearningError
from experiment.learning.model import METHODS, Demonstration, Recipe, path_for, train
from experiment.learning.model_file import read_model, write_model
from experiment.learning.selection import choose_states
from tests.learning.movements import blended_mean, reach


def demo(points, times=None):
    return Demonstration.between_its_ends(points, np.arange(len(points)) if times is None else times)


def reaches(count=4):
    random = np.random.default_rng(0)
    return [reach(random, *random.normal([[0, 0], [0.2, 0]], 0.01), 50 + 5 * n, 3e-4) for n in range(count)]


def zigzags(legs, count):
    random, phase = np.random.default_rng(legs), np.linspace(0, 1, 120)
    heights = np.interp(phase, np.linspace(0, 1, legs + 1), np.arange(legs + 1) % 2)
    return [demo(np.c_[phase, heights] + random.normal(0, 0.005, (120, 2))) for _ in range(count)]


DEGENERATE = {
    "repeated points": ([np.repeat(points[::12], 15, axis=0) for points in reaches()], 8),
    "a constant column": ([np.c_[points, np.full(len(points), 0.1)] for points in reaches()], 5),
    "equal columns": ([points[:, [0, 0, 1]] for points in reaches()], 5),
    "one demonstration": (reaches(1), 6),
    "identical demonstrations": (reaches(1) * 3, 6),
    "a state for every point": ([reaches(1)[0][::5]], 10),
    "two points": ([np.array([[0.0, 0.0], [1.0, 2.0]])], 2),
    "far from the origin": ([points + 1e7 for points in reaches()], 5),
}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("case", DEGENERATE)
def test_degenerate_data_gives_a_sound_model_with_every_structure(case, method):
    sequences, states = DEGENERATE[case]
    demos, columns = [demo(points) for points in sequences], sequences[0].shape[1]
    for kind in KINDS:
        model = train(demos, states, Recipe(method, Structure(kind, blocks=(1, columns - (method == "hsmm")))))
        assert (np.linalg.eigvalsh(model.emissions.covariances) > 0).all()
        deviation = path_for(model, demos[0]) - sequences[0]
        assert np.sqrt(np.mean(deviation**2)) < 0.15 * np.ptp(sequences[0], axis=0).max(), kind


@pytest.mark.parametrize("method", METHODS)
def test_data_that_supports_no_model_is_refused(method):
    with pytest.raises(LearningError, match="All points are the same"):
        train([demo(np.full((20, 2), 0.1))], 2, Recipe(method))
    with pytest.raises(LearningError, match="Use fewer states"):
        train([demo(points) for points in reaches()], 51, Recipe(method))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", ["full", "semitied", "ppca"])
def test_paths_do_not_depend_on_units_or_origins(method, kind):
    recipe = Recipe(method, Structure(kind))
    units = np.array([1000, 1000 if kind == "ppca" else 0.01])
    metres = [demo(points) for points in reaches()]
    other = [demo(each.points * units + 5, each.times * 1e3 + 1.7e12) for each in metres]
    expected = path_for(train(metres, 5, recipe), metres[0])
    assert_allclose((path_for(train(other, 5, recipe), other[0]) - 5) / units, expected, atol=1e-7)


@pytest.mark.parametrize("method", METHODS)
def test_uneven_and_fast_sampling_give_the_same_path(method):
    def sampled(times):
        return demo(np.c_[times, np.sin(3 * times)], times)

    even, uneven = sampled(np.linspace(0, 1, 200)), sampled(np.linspace(0, 1, 20_000) ** 3)
    paths = [path_for(train([taught], 8, Recipe(method)), even) for taught in (even, uneven)]
    assert_allclose(*paths, atol=0.03)


@pytest.mark.parametrize("method", METHODS)
def test_a_path_uses_the_frames_and_not_the_points(method):
    demos = [demo(points) for points in reaches()]
    model = train(demos, 5, Recipe(method))
    blank = replace(demos[0], points=np.zeros_like(demos[0].points), b=demos[0].b + 3)
    assert_allclose(path_for(model, blank), path_for(model, demos[0]) + 3, atol=1e-7)


@pytest.mark.parametrize("world_frame", [False, True])
def test_a_path_joins_any_start_and_goal(world_frame):
    *taught, asked = (demo(points) for points in [*reaches(), np.array([[0.05, -0.1], [0.3, 0.2]])])
    if world_frame:
        *taught, asked = (each.with_world_frame() for each in [*taught, asked])
    assert_allclose(path_for(train(taught, 5, Recipe()), asked), asked.points, atol=1e-12)


def test_a_far_goal_in_a_coordinate_that_never_varied_does_not_throw_the_others():
    random = np.random.default_rng(0)
    taught = [demo(np.c_[points, random.normal(0, 1e-5, len(points))]) for points in reaches()]
    model, times = train(taught, 8, Recipe()), np.linspace(0, 1, 50)
    flat, lifted = (path_for(model, demo(np.array([[0, 0, 0], [0.2, 0, z]])), times) for z in (0, 0.3))
    assert np.abs(lifted - flat)[:, :2].max() < 0.01


def test_four_demonstrations_generalise_better_than_their_blended_mean():
    random = np.random.default_rng(1)
    movements = np.array([reach(random, *random.normal([[0, 0], [0.2, 0]], 0.05), 60, 3e-4) for _ in range(40)])
    taught = [demo(points) for points in movements[:4]]
    model = train(taught, choose_states(taught, Recipe()), Recipe())
    ours = [path_for(model, demo(points)) - points for points in movements[4:]]
    theirs = [blended_mean(movements[:4], points[[0, -1]]) - points for points in movements[4:]]
    assert np.mean(np.square(ours)) < np.mean(np.square(theirs))


@pytest.mark.parametrize(("noise", "sway"), [(0, 0), (3e-4, 0), (1e-4, 1e-3)])
def test_standing_still_is_found_at_either_end(noise, sway):
    random, times = np.random.default_rng(0), np.arange(600) / 100
    for begin in (0, 1.3, 4):
        share = np.clip((times - begin) / 2, 0, 1)
        done = 10 * share**3 - 15 * share**4 + 6 * share**5
        points = np.c_[0.2 * done, 0.05 * np.sin(np.pi * done), 0 * done] + random.normal(0, noise, (600, 3))
        points += sway * np.sin(np.outer(times, [5, 7, 6]))
        assert_allclose(demo(points, times).with_rests(np.zeros(2)).interval, [begin, begin + 2], atol=0.2)


def test_a_column_in_a_small_unit_that_moves_last_is_no_rest():
    share = np.linspace(0, 1, 100)
    points = np.c_[300 * np.clip(2 * share, 0, 1), np.clip(2 * share - 1, 0, 1)]  # millimetres, then a gripper
    assert demo(points).with_rests(np.zeros(2)).interval == (0, 99)


@pytest.mark.parametrize("count", [1, 4])
def test_cross_validation_follows_the_number_of_straight_legs(count):
    for legs in (2, 5):
        assert (
            legs <= choose_states([replace(each, anchored=False) for each in zigzags(legs, count)], Recipe()) < 2 * legs
        )


def test_cross_validation_gives_a_harder_movement_more_states_in_any_unit():
    easy, hard = (choose_states(zigzags(legs, 3), Recipe("hsmm")) for legs in (1, 6))
    assert easy < hard >= 6
    assert choose_states([demo(each.points * 1e3) for each in zigzags(1, 3)], Recipe("hsmm")) == easy


@pytest.mark.parametrize(("tying", "limit"), [(0, 0.01), (1, 0.02)])
def test_the_motion_capture_clip_is_regenerated(reference, tying, limit):
    clip = np.load(reference / "cmu_salsa_60_10.npz")["data"]
    dance = Demonstration(clip[:, 1:], clip[:, 0], np.eye(93)[None], np.zeros((1, 93)))
    structure = Structure("semitied" if tying else "full")
    with threadpool_limits(1):
        model = train([dance], 75, Recipe("tpgmm", structure))  # time is the 94th dimension
    assert np.sqrt(np.mean((path_for(model, dance) - dance.points) ** 2)) < limit


def stored(folder, method, **changes):
    model = train([demo(points) for points in reaches()], 3, Recipe(method))
    path = folder / "model.npz"
    with path.open("wb") as file:
        write_model(file, model, ["x", "ý"])
    if changes:
        np.savez(path, **{k: v for k, v in (dict(np.load(path)) | changes).items() if v is not None})
    return model, path


@pytest.mark.parametrize("method", METHODS)
def test_a_stored_model_gives_the_same_path(tmp_path, method):
    model, path = stored(tmp_path, method)
    again, names = read_model(path)
    assert names == ["x", "ý"]
    assert_array_equal(path_for(again, demo(reaches()[1])), path_for(model, demo(reaches()[1])))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"munin_model_version": 3}, "format 3.*Upgrade"),
        ({"munin_model_version": None}, "not a model file"),
        ({"means": None}, "lacks 'means'"),
        ({"means": np.full((3, 2, 2), np.nan)}, "'means'"),
        ({"means": np.array([{}])}, "pickled"),
        ({"priors": np.array(["a", "b", "c"])}, "damaged"),
        ({"covariances": -np.ones((3, 2, 2, 2))}, "positive definite"),
        ({"transitions": np.ones((2, 2))}, "'transitions'"),
        ({"duration_mean": np.full(3, 1e9)}, "'duration_mean'"),
        ({"coordinates": np.array(["x"])}, "'coordinates'"),
    ],
)
def test_foreign_newer_and_unsound_files_are_refused(tmp_path, changes, message):
    with pytest.raises(LearningError, match=message):
        read_model(stored(tmp_path, "hsmm", **changes)[1])


def test_a_cut_or_flipped_file_is_refused_or_unharmed(tmp_path):
    model, path = stored(tmp_path, "hsmm")
    whole, refused = path.read_bytes(), 0
    for place in range(0, len(whole), 23):
        for content in (whole[:place], whole[:place] + bytes([whole[place] ^ 255]) + whole[place + 1 :]):
            path.write_bytes(content)
            try:
                assert_array_equal(read_model(path)[0].emissions.covariances, model.emissions.covariances)
            except LearningError:
                refused += 1
    assert refused > len(whole) / 23
