"""A pytest plug-in: long files run first and quick ones last, so that neither worker waits long for the other."""

# One for each worker. Packaging compiles the kernels of its own install, and the report those that nearly every test
# needs. So these are not compiled by both workers at once, nor while a test in real time waits.
OPENING = ("tests/test_packaging.py", "tests/analysis/test_report.py")
LONG = ("tests/sessions/test_faults.py", "tests/test_tutorial.py", "tests/console/")
QUICK = ("tests/controller/", "tests/learning/", "tests/protocols/", "tests/questionnaires/")


def _turn(item):
    if item.nodeid.startswith(OPENING):
        return 0
    if item.nodeid.startswith(LONG):
        return 1
    return 3 if item.nodeid.startswith(QUICK) else 2


def pytest_collection_modifyitems(items):
    items.sort(key=_turn)
