"""The built packages, used outside the checkout. The libraries that they depend on are this environment's."""

import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
UV = Path(sys.executable).with_name("uv")


def run(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A copy of the working tree, in which somebody has even committed a participant's data."""
    copy = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    (copy / "data" / "private.csv").write_text("secret")
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for arguments in (["init"], ["add", "--force", "."], [*identity, "commit", "--message", "Copy"]):
        run("git", *arguments, cwd=copy)
    return copy


def install(source, folder):
    run(UV, "pip", "install", "--python", sys.executable, "--no-deps", "--target", folder, source)
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if is_ours(file, folder)}


def is_ours(file, folder):
    return file.is_file() and "dist-info" not in file.relative_to(folder).parts[0] and file.suffix != ".pyc"


@pytest.mark.parametrize("platform", ["x86_64-pc-windows-msvc", "aarch64-apple-darwin"])
def test_installing_needs_no_compiler(platform, tmp_path):
    """The lock has a wheel for everything. Only esprima has none, but is plain Python."""
    target = ("--python", sys.executable, "--python-platform", platform)
    locked = ("--frozen", "--offline", "--dry-run", "--no-dev", "--all-extras", "--no-install-project")
    environment = os.environ | {"UV_PROJECT_ENVIRONMENT": str(tmp_path / "unused"), "MACOSX_DEPLOYMENT_TARGET": "14.0"}
    run(UV, "sync", *target, *locked, "--no-build", "--no-install-package", "esprima", cwd=ROOT, env=environment)


def test_the_wheel_and_a_git_install_hold_no_data_and_run_the_demo_read_only(repository, tmp_path):
    run(UV, "build", "--out-dir", tmp_path / "dist", repository)
    wheel, sdist = (next((tmp_path / "dist").glob(pattern)) for pattern in ("*.whl", "*.tar.gz"))
    with zipfile.ZipFile(wheel) as built, tarfile.open(sdist) as source:
        assert not [name for name in built.namelist() + source.getnames() if "data/" in name or "private" in name]
    site = tmp_path / "site"
    assert install(wheel, site) == install(f"git+{repository.as_uri()}", tmp_path / "from-git")

    run("chmod", "-R", "a-w", site)
    (work := tmp_path / "my wörk").mkdir()
    humble = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    environment = {key: value for key, value in os.environ.items() if key != "DISPLAY"} | {"PYTHONPATH": str(site)}
    where = run(sys.executable, "-c", "import experiment; print(experiment.__file__)", cwd=work, env=environment)
    assert where.startswith(str(site))
    assert "no screen" in run(*humble, site / "bin" / "munin", "demo", cwd=work, env=environment)
    (study,) = (work / "data").iterdir()
    assert (study / "report" / "report.html").is_file() and (study / "csv" / "samples" / "sub-01.csv").is_file()
