"""Whatever the Design page can offer says what it means, and in which unit."""

import pytest

from protocols.analysis import Hypothesis, Window
from protocols.catalogue import Setting, settings_of
from protocols.corridor import Segment
from protocols.errors import ProtocolError
from protocols.factors import Factor
from protocols.phases import Phase
from protocols.plugins import FORCES, PROCEDURES, TASKS, Plugins
from protocols.schema import Protocol
from questionnaires.editing import form_settings
from questionnaires.schema import Item

RATIOS = """alpha angle_at catch_share change confidence dead_band down_ratio first_band forgetting gain locality
    max_saturation max_slope outlier_iqr presaturation pull standard_number tying visual_gain"""
# Their table names the setting, metric or scale whose unit they have.
IN_ANOTHER_UNIT = """above below higher least levels lower maximum minimum range reference same standard start step
    steps task than thing things within"""


@pytest.fixture(scope="module")
def settings():
    plugins = Plugins()
    found = [plugins.find(group, name) for group in (TASKS, PROCEDURES, FORCES) for name in plugins.names(group)]
    of_tasks = [plugins.find(TASKS, name).condition_type for name in plugins.names(TASKS)]
    tables = [*found, *of_tasks, Protocol, Phase, Factor, Hypothesis, Window, Segment, Item]
    named = [(table.__name__, setting) for table in tables for setting in settings_of(table)]
    return named + [("Questionnaire", setting) for setting in form_settings()]


def test_every_bundled_setting_has_a_meaning(settings):
    assert len(settings) > 300
    assert [f"{table}.{setting.name}" for table, setting in settings if not setting.meaning] == []


def test_every_bundled_quantity_ends_in_its_unit(settings):
    quantities = (setting for _, setting in settings if "number" in setting.types | setting.item_types)
    lacking = {setting.name.rpartition(".")[2] for setting in quantities if not setting.unit}
    assert sorted(lacking - {*RATIOS.split(), *IN_ANOTHER_UNIT.split()}) == []


def test_every_default_reads_back_as_it_is_shown(settings):
    for _, setting in settings:
        if setting.default not in (None, "") and not setting.choices:
            assert setting.read(setting.typed(setting.default)) == setting.default, setting.name


NUMBER = Setting("task.width_m", "", frozenset({"number"}))
NUMBERS = Setting("levels", "", frozenset({"array"}), frozenset({"number", "string"}))
NAMES = Setting("conditions", "", frozenset({"array"}), frozenset({"string"}))


@pytest.mark.parametrize(
    ("setting", "typed", "value"),
    [
        (NUMBER, " .5 ", 0.5),
        (NUMBER, "\N{MINUS SIGN}3", -3.0),
        (NUMBER, "", None),
        (NUMBERS, "100, 300", [100, 300]),
        (NUMBERS, "soft, firm", ["soft", "firm"]),
        (NAMES, "1", ["1"]),
        (Setting("settings", "", frozenset({"object"})), "task.gain = 2, a = 1", {"task": {"gain": 2}, "a": 1}),
        (Setting("title", ""), "12", "12"),
    ],
)
def test_a_value_is_read_as_people_type_it(setting, typed, value):
    assert setting.read(typed) == value


@pytest.mark.parametrize(
    ("setting", "typed"), [(NUMBER, "0,5"), (NUMBER, "5 mm"), (NUMBERS, "0,5, 1,5"), (NUMBERS, "0,5")]
)
def test_a_doubtful_number_is_refused(setting, typed):
    with pytest.raises(ProtocolError, match=r"0\.5"):
        setting.read(typed)
