"""A pytest plug-in: long files run first and quick ones last, so that neither worker waits long for the other."""

FIRST = ("tests/sessions/test_faults.py", "tests/test_tutorial.py", "tests/console/", "tests/test_packaging.py")
LAST = ("tests/controller/", "tests/learning/", "tests/protocols/", "tests/questionnaires/")


def _turn(item):
    if item.nodeid.startswith(FIRST):
        return 0
    return 2 if item.nodeid.startswith(LAST) else 1


def pytest_collection_modifyitems(items):
    items.sort(key=_turn)
