import pytest

from tests.hardware.stand_ins import FakeInverse3, LibraryDevice, build_library


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    return build_library(tmp_path_factory.mktemp("library"))


@pytest.fixture
def stand_in(name, library, tmp_path, monkeypatch):
    """An imitation of the device `name`, which this process and its children find."""
    if name == "inverse3":
        with FakeInverse3() as board:
            yield board
    else:
        monkeypatch.setenv("MUNIN_DEVICE_LIBRARY", str(library))
        monkeypatch.setenv("STAND_IN_DEVICE", str(tmp_path / "device"))
        yield LibraryDevice(name, tmp_path / "device")
