"""An edit changes what it names, and nothing else. What it should come to is worked out here on plain tables."""

import copy
import random
import re
import tomllib
from collections import Counter

import pytest

from protocols import source
from protocols.drafts import Draft
from protocols.editing import Edit, edited, moved_up, settings_in
from protocols.errors import ProtocolError
from protocols.parts import kept_table, parts_of
from protocols.removals import removal
from protocols.schema import validate

EDITS = 20  # in a row, for each protocol
VALUES = [7, 0.125, 1e-5, True, "", 'a "b" \\ #c = [d]', "zoë\n\n\tb\x1b\"\"\"", [1, 2.5], [["a"], []]]  # fmt: skip
NEW_KEYS = [("zeta",), ("block", "zeta"), ("forces", "my drag", "zeta"), ("task.zeta",)]
AWKWARD = """\
# opening
"a=b" = 1  # after a value
conditions.A.task.width_m = 0.01  # dotted
conditions.B = { task = { width_m = 0.02 } }  # inline
list = [
    1,  # in a list
    2,
]
words = '''
[not.a.table]
x = 1,
'''

[[phases]]  # after a header
name = "One"
[phases.settings]
"task.gain" = 2

[training.block]
repetitions = 1

[[phases]]
name = "Two\""""


def text_of(name):
    return AWKWARD if name == "awkward" else source.locate(name).read_text(encoding="utf-8")


def leaves(value, key=()):
    if isinstance(value, dict) or (isinstance(value, list) and value and isinstance(value[0], dict)):
        pairs = value.items() if isinstance(value, dict) else enumerate(value)
        return {inner: leaf for name, item in pairs for inner, leaf in leaves(item, (*key, name)).items()}
    return {key: repr(value)}


def comments(text):
    return re.findall(r"(?:^|  )(# [^\n]*)", text, re.MULTILINE)


def is_within(part, whole):
    rest = iter(whole)
    return all(item in rest for item in part)


def random_edit(settings, chance):
    stated = list(leaves(settings))
    key = chance.choice(stated)
    action = chance.choice(["change", "add", "add", "remove"])
    if action == "remove" and key[-1] != "name":  # so that no item of a list is left empty
        return Edit(key, None, kept_table(key))
    if action == "add":
        tables = [(), key[:-1], ("training",), *(("conditions", name) for name in settings.get("conditions", {}))]
        key = (*chance.choice(tables), *chance.choice(NEW_KEYS))
    return Edit(key, chance.choice(VALUES))


@pytest.mark.parametrize("name", [*source.bundled_names(), "awkward"])
def test_any_edit_changes_only_the_setting_that_it_names(name):
    chance, text = random.Random(name), text_of(name)
    for _ in range(EDITS):
        before = settings_in(text)
        edit = random_edit(before, chance)
        result = edited(text, [edit])
        after = settings_in(result)
        wanted = leaves(before) | {edit.key: repr(edit.value)}
        assert leaves(after) == {key: value for key, value in wanted.items() if value != "None"}, edit
        assert list(after.get("conditions", {})) == list(before.get("conditions", {})), edit
        if edit.value is not None and edit.key != ("list",):
            assert is_within(comments(text), comments(result)), edit
        if ("extends" in tomllib.loads(text)) == ("extends" in tomllib.loads(result)):
            assert _untouched(text, result), edit
        text = result


def _untouched(text, result):
    """Whether all but one statement are letter for letter as they were, and in their order."""
    old, new = text.splitlines(), result.splitlines()
    lost = list((Counter(old) - Counter(new)).elements())
    statements = [line for line in lost if re.match(r'[\w."=\- ]+ = ', line)]
    return len(statements) <= 1 and is_within([line for line in old if line not in lost], new)


@pytest.mark.parametrize("name", ["thesis", "demo", "steering", "retention"])
def test_a_changed_value_changes_one_line_or_adds_to_a_file_that_extends(name):
    text = text_of(name)
    for key, value in leaves(settings_in(text)).items():
        if re.fullmatch(r"[\d.]+", value):
            result = edited(text, [Edit(key, 12345)])
            assert len(set(text.splitlines()) - set(result.splitlines())) <= 1, key
            assert comments(result) == comments(text), key


@pytest.mark.parametrize("name", source.bundled_names())
def test_a_part_is_removed_with_whatever_names_it(name):
    text = text_of(name)
    for part in parts_of(settings_in(text)):
        is_needed = part.kind == "Force" or list(settings_in(text).get("conditions", ())) == [part.name]
        if not is_needed:
            settings = settings_in(edited(text, removal(settings_in(text), part).edits))
            assert (part.key, part.name) not in [(left.key, left.name) for left in parts_of(settings)]
            validate(settings, part)


def test_a_condition_runs_as_before_when_the_one_that_it_is_like_is_removed():
    before = settings_in(text := text_of("thesis"))
    (part,) = (part for part in parts_of(before) if part.name == "wHSC")
    after = settings_in(edited(text, removal(before, part).edits))
    assert validate(after, "after").condition("waHSC") == validate(before, "before").condition("waHSC")


def test_taking_out_what_is_inherited_spells_the_file_out_and_keeps_its_comments():
    text = '# Mine.\nextends = "thesis"\nblock.repetitions = 2  # fewer\n'
    wanted = copy.deepcopy(settings_in(text))
    del wanted["conditions"]["cHSC"]
    result = edited(text, [Edit(("conditions", "cHSC"))])
    assert tomllib.loads(result) == wanted and {"# Mine.", "# fewer"} <= set(comments(result))


def test_a_phase_moves_with_its_comments():
    result = moved_up(text_of("retention"), ("phases", 1))
    assert [phase["name"] for phase in settings_in(result)["phases"]] == ["Acquisition", "Baseline", "Retention"]
    assert sorted(result.splitlines()) == sorted(text_of("retention").splitlines())


def test_a_draft_reaches_the_file_only_when_saved_and_as_the_file_was_written(tmp_path):
    file, draft = tmp_path / "protocol.toml", Draft()
    file.write_bytes(original := b"\xef\xbb\xbf# Notepad\r\na = 1\r\n")
    draft.change({file: edited(draft.text_of(file), [Edit(("a",), 2)])})
    assert file.read_bytes() == original and not draft.is_saved
    assert draft.save() and file.read_bytes() == original.replace(b"1", b"2")
    draft.undo()
    assert draft.save() and file.read_bytes() == original
    draft.redo()
    assert draft.texts[file].endswith("a = 2\n") and list(tmp_path.iterdir()) == [file]


def test_a_draft_never_overwrites_another_editor(tmp_path):
    file, draft = tmp_path / "protocol.toml", Draft()
    file.write_text("a = 1\n")
    draft.change({file: "a = 2\n"})
    file.write_text("a = 3\n")
    assert not draft.save() and file.read_text() == "a = 3\n"
    assert "+ a = 2" in draft.unsaved_lines()


def test_a_text_over_the_limit_is_refused_before_it_is_saved():
    with pytest.raises(ProtocolError, match="1 MB"):
        settings_in("#" * 1_000_001)
