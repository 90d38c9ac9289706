"""Every command on a usual study and on one ten times the size: `python -m tests.benchmarks.commands`."""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from experiment.storage.study import Study
from tests.benchmarks.analysis import grow_tenfold
from tests.conftest import MUNIN, run_munin, virtual_screen
from tests.display.driver import Driver

VIRTUAL = ("--operator", "virtual", "--headless", "--speed", "max")
BARE_WINDOW = """
import os, time
os.environ["PSYCHOPYNOPACKAGES"] = "1"
from psychopy import visual
window = visual.Window(fullscr=True, checkTiming=False)
window.flip()
window.winHandle.set_caption("Munin · Welcome")
window.flip()
time.sleep(60)
"""


def seconds(*command, repeats=1):
    times_s = []
    for _ in range(repeats):
        started_s = time.perf_counter()
        result = subprocess.run(list(map(str, command)), capture_output=True, text=True)
        times_s.append(time.perf_counter() - started_s)
        assert "Traceback" not in result.stderr, result.stderr
    return min(times_s)


def first_screen_s(*command):
    with virtual_screen() as screen:
        driver, started_s = Driver(screen), time.perf_counter()
        with subprocess.Popen(command, env=screen, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            driver.wait_for("Welcome")
            spent_s = time.perf_counter() - started_s
            process.terminate()
    return spent_s


def quick_answers(study, out):
    (bad := out / "bad.toml").write_text('extends = "thesis"\nguidance.stifness_n_m = 1')
    floor_s = seconds(sys.executable, "-c", "import typer; from pydantic import BaseModel", repeats=9)
    bare_s = seconds(sys.executable, "-c", "import typer, pydantic", repeats=9)
    print(f"import typer, pydantic: {bare_s:.3f} s; with pydantic's BaseModel: {floor_s:.3f} s")
    for name, arguments in {
        "--help": ["--help"],
        "status": ["status", study],
        "refusal: a used subject": ["run", study, "--subject", 1],
        "refusal: an existing study": ["init", study],
        "refusal: an existing export": ["export", study, study],
        "refusal: an existing report": ["analyze", study, study],
        "refusal: a bad protocol": ["check", bad],
    }.items():
        spent_s = seconds(MUNIN, *arguments, repeats=9)
        print(f"  {name:28} {spent_s:.3f} s, {spent_s / bare_s:.1f} and {spent_s / floor_s:.1f} times those")


def on_study(study, out, scale):
    """Inputs that are no study grow by `scale` too."""
    out.mkdir()
    answers = ",".join(f"item{i}" for i in range(1, 10)) + "\n1,2,3,4,5,1,2,3,4" * 64 * scale
    (out / "answers.csv").write_text(answers)
    rng, t = np.random.default_rng(0), np.linspace(0, 1, 500)
    demos = [np.column_stack([0 * t + n, t, t, np.sin(3 * t) * rng.normal(1, 0.05)]) for n in range(12 * scale)]
    np.savetxt(out / "demos.csv", np.concatenate(demos), "%.6g", ",", header="demo,t,x,y", comments="")
    samples = f"from experiment.api import load_samples; load_samples({str(study)!r}, 1, 20)"
    commands = {
        "status": ["status", study],
        "check": ["check", study],
        "doctor": ["doctor", study],
        "underlay": ["underlay", study, out / "sheet.pdf"],
        "export --subject 1": ["export", study, out / "one", "--subject", 1],
        "export --format csv": ["export", study, out / "big"],
        "export --format bids": ["export", study, out / "big", "--format", "bids"],
        "backup": ["backup", study, out / "big"],
        "replay --video": ["replay", study, "--subject", 1, "--attempt", 20, "--video", out / "a.mp4"],
        "score": ["score", out / "answers.csv"],
        "train": ["train", out / "demos.csv", out / "model.npz"],
        "reproduce": ["reproduce", out / "model.npz", out / "demos.csv", out / "paths.csv"],
        "sweep": ["sweep", study, out / "sweep", "--subjects", 16 * scale],
        "simulate": ["simulate", out / "big", "--subjects", 16 * scale],
        "run --speed max": ["run", study, *VIRTUAL],
    }
    times_s = {"api.load_samples": seconds(sys.executable, "-c", samples)}
    for name, arguments in commands.items():
        started_s = time.perf_counter()
        run_munin(*arguments)
        times_s[name] = time.perf_counter() - started_s
        shutil.rmtree(out / "big", ignore_errors=True)
    return times_s


def main(folder, scales):
    study = folder / "study"
    run_munin("simulate", study, "--subjects", 16, "--seed", 1)
    quick_answers(study, folder)
    print(f"init: {seconds(MUNIN, 'init', folder / 'new'):.1f} s")
    first_screen_s(MUNIN, "run", folder / "new", "--pilot")
    bare_s = min(first_screen_s(sys.executable, "-c", BARE_WINDOW) for _ in range(3))
    ours_s = min(first_screen_s(MUNIN, "run", folder / "new", "--pilot") for _ in range(3))
    print(
        f"First screen: {ours_s:.2f} s, {ours_s / bare_s:.2f} times a bare PsychoPy window's {bare_s:.2f} s", flush=True
    )
    for scale in scales:
        if scale > 1:
            grow_tenfold(Study(study))
        for name, spent_s in on_study(study, folder / str(scale), scale).items():
            print(f"{16 * scale:4} subjects: {name:22} {spent_s:6.2f} s", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), [1] if "--usual" in sys.argv else [1, 10])
