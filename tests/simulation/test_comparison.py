import polars as pl
import pytest
from typer.testing import CliRunner

from experiment.cli.main import app
from experiment.comparison import methods, report
from experiment.comparison.methods import ADAPTERS, METHODS, TIMED, TRUE_FRAMES, UNADAPTED
from experiment.comparison.scenes import SCENES
from experiment.comparison.table import verdicts


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compare") / "out"
    result = CliRunner().invoke(app, ["compare", str(folder), "--quick"], catch_exceptions=False)
    assert result.exit_code == 0
    return folder


def test_everything_is_written_and_marked_as_simulated(out):
    assert {file.name for file in out.iterdir()} == {
        *("comparison.html", "table_b1.csv", "errors.csv", "costs.csv"),
        *("paths.svg", "paths.pdf", "cost.svg", "cost.pdf"),
    }
    for name in ("comparison.html", "paths.svg", "cost.svg"):
        assert "SIMULATED DATA" in (out / name).read_text(encoding="utf-8")
    assert all(pl.read_csv(file)["simulated"].all() for file in out.glob("*.csv"))
    assert len(pl.read_csv(out / "costs.csv").filter(pl.col("time_s") > 0)) == len(TIMED) * 4


def test_the_scenes_do_what_they_say(out):
    error_mm = {row[:2]: row[2] for row in pl.read_csv(out / "errors.csv")["scene", "method", "final_error_mm"].rows()}
    assert error_mm["unchanged", UNADAPTED] < 4 and 10 < error_mm["moved", UNADAPTED] < 17.5
    assert error_mm["fast", UNADAPTED] == pytest.approx(error_mm["slow", UNADAPTED], abs=0.1)
    assert all(error_mm["moved", method] < 0.7 * error_mm["moved", UNADAPTED] for method in ADAPTERS)
    assert error_mm["unchanged", TRUE_FRAMES] == error_mm["unchanged", UNADAPTED]
    assert error_mm["moved", TRUE_FRAMES] < 0.5 * error_mm["moved", UNADAPTED]
    assert error_mm["moved", "Carried estimate, second attempt"] < error_mm["moved", "Frame estimate"]
    assert error_mm["slow", "IGMM"] < error_mm["fast", "IGMM"]  # it adapts per tick
    assert error_mm["fast", "Direct Update, by the clock"] > 2 * error_mm["fast", "Direct Update"]


def test_verdicts_follow_the_numbers_and_not_the_thesis():
    igmm_mm = {"moved": 6.0, "turned": 4.9, "varying": 7.1, "fast": 6.9, "slow": 1.0, "unchanged": 0.0}
    errors = pl.DataFrame(
        {
            "scene": scene,
            "method": method,
            "final_error_mm": 5 + {"IGMM": igmm_mm[scene], TRUE_FRAMES: 0.0}.get(method, 10.0),
        }
        for scene in SCENES
        for method in METHODS
    )
    table = verdicts(errors)
    assert table.filter(method="IGMM")["scene", "measured", "agrees"].rows() == [
        ("moved", "no", False),
        ("turned", "yes", False),
        ("varying", "no", False),
        ("fast", "yes", True),
    ]
    assert table.filter(method="Frame estimate")["measured", "agrees"].rows() == [("no", None)] * 4


def test_nothing_is_overwritten_or_left_half_written(out, tmp_path, munin, monkeypatch):
    assert "already exists" in munin("compare", out, ok=False).stderr

    def fill_the_disk(_, folder):
        folder.mkdir()
        (folder / "errors.csv").touch()
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(methods, "compare", lambda *_: None)
    monkeypatch.setattr(report, "write_comparison", fill_the_disk)
    assert isinstance(CliRunner().invoke(app, ["compare", str(tmp_path / "new")]).exception, OSError)
    assert not list(tmp_path.iterdir())
