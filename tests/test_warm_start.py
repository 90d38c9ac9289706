"""Most tests start the command warm, so that must not differ from a start at the terminal."""

from contextlib import closing

import pytest

from tests.warm_start import WarmStart


@pytest.mark.parametrize(
    ("arguments", "ok"), [(["--help"], True), (["status", "no wörk"], False), (["status", "--unknown"], False)]
)
def test_a_warm_start_says_and_returns_the_same(munin, arguments, ok):
    warm, cold = munin(*arguments, ok=ok), munin(*arguments, ok=ok, input="")
    assert (warm.returncode, warm.stdout, warm.stderr) == (cold.returncode, cold.stdout, cold.stderr)


def test_a_crash_is_seen_and_so_is_a_changed_environment(tmp_path, monkeypatch):
    (script := tmp_path / "crash.py").write_text("import os\nprint(os.environ['COLOUR'])\n1 / 0")
    with closing(WarmStart()) as warm_start:
        for colour in ("red", "green"):
            monkeypatch.setenv("COLOUR", colour)
            result = warm_start.run([str(script)])
            assert (result.returncode, result.stdout) == (1, f"{colour}\n") and "Traceback" in result.stderr


def test_a_warm_start_follows_the_current_folder(munin, tmp_path, monkeypatch):
    for name in ("first", "second"):
        (tmp_path / name).mkdir()
        monkeypatch.chdir(tmp_path / name)
        munin("init", "study", "--protocol", "demo")
        assert (tmp_path / name / "study" / "protocol.toml").is_file()
