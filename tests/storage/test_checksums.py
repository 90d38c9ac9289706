"""Every flipped bit is noticed or harmless."""

import random
import warnings

import numpy as np
import pyarrow as pa
import pytest

from experiment.storage import checksums
from experiment.storage.journal import Journal, StorageError
from experiment.storage.samples import SampleWriter, column_arrays, read_recording, recorded_columns
from tests.analysis.scripted import DEMO, LINE, Move, add_session, new_study
from tests.studies import rows_of

NAME = "samples-002.arrows"


def flipped(data, bit):
    return data[: bit // 8] + bytes([data[bit // 8] ^ 1 << bit % 8]) + data[bit // 8 + 1 :]


def short_session(folder, **options):
    study = new_study(folder, DEMO + LINE.replace("block.repetitions = 1", "block.repetitions = 4"))
    return add_session(study, lambda session, block, trial: Move(0.1, force_n=trial), **options)


def read(session):
    with warnings.catch_warnings(record=True, action="always") as said:
        table = read_recording(session, NAME)
    return column_arrays(table) if table else {}, [str(each.message) for each in said]


@pytest.fixture
def killed(tmp_path):
    """The file was never closed, and its attempt never ended: the journal cannot tell what it should hold."""
    return short_session(tmp_path, die_in_block=1)


def test_no_bit_of_a_sample_file_flips_unnoticed(killed):
    data = (killed.folder / NAME).read_bytes()
    whole = checksums.check(data)
    assert (whole.spans, whole.changed) == ([(0, len(data))], False)
    in_stamps = {byte for stamp in checksums.STAMP.finditer(data) for byte in range(*stamp.span())}
    for byte in range(len(data)):
        for bit in range(8) if byte in in_stamps else [byte % 8]:
            spans, changed, _ = checked = checksums.check(flipped(data, 8 * byte + bit))
            left_out = changed and not any(start <= byte < end for start, end in spans)
            assert left_out or (byte in in_stamps and checked == whole)


def test_a_kill_in_the_middle_of_a_write_is_no_damage(killed):
    data = (killed.folder / NAME).read_bytes()
    assert not any(checksums.check(data[:size]).changed for size in range(len(data)))


@pytest.mark.parametrize("die_in_block", [None, 1])
def test_a_flipped_bit_never_changes_a_number(tmp_path, die_in_block):
    session = short_session(tmp_path, die_in_block=die_in_block)
    file, (whole, _), columns = session.folder / NAME, read(session), recorded_columns(session, NAME)
    data = file.read_bytes()
    assert len(pa.ipc.open_stream(data).read_all()) == len(whole["t_us"])  # any Arrow reader still reads it
    for bit in random.Random(1).sample(range(8 * len(data)), 100):
        file.write_bytes(flipped(data, bit))
        left, said = read(session)
        kept = np.isin(whole["t_us"], left.get("t_us", []))
        assert all(values.tobytes() == whole[name][kept].tobytes() for name, values in left.items())
        assert kept.all() or NAME in said[0]
        assert recorded_columns(session, NAME) in (columns, {})


def test_every_command_names_a_flipped_bit_and_the_other_trials_are_kept(tmp_path, munin):
    session = short_session(tmp_path / "study")
    study, file = session.study_folder, session.folder / NAME
    assert "is intact" in munin("verify", study).stdout
    munin("export", study, tmp_path / "whole")
    data = file.read_bytes()
    file.write_bytes(flipped(data, 8 * int(list(checksums.STAMP.finditer(data))[2][2], 16) - 999))
    assert f"{NAME} is damaged" in munin("status", study).stdout
    assert f"{NAME} is damaged" in munin("verify", study, ok=False).stderr
    for command in ("export", "analyze", "backup"):
        assert f"{NAME} is damaged" in munin(command, study, tmp_path / command).stderr
    assert f"{NAME} is damaged" in munin("verify", tmp_path / "backup", ok=False).stderr
    whole, left = (rows_of(tmp_path / out / "trials.csv") for out in ("whole", "export"))
    lost = [row for row in left if row not in whole]
    assert [(row["trial"], row["y_reversals"]) for row in lost] == [("2", "")]


def test_nothing_is_measured_across_a_hole(tmp_path, monkeypatch):
    def in_thirds(writer, samples, write=SampleWriter.write):
        for part in np.array_split(samples, 3) if len(samples) else [samples]:
            write(writer, part)

    monkeypatch.setattr(SampleWriter, "write", in_thirds)
    session = short_session(tmp_path)
    data = (session.folder / NAME).read_bytes()
    (session.folder / NAME).write_bytes(flipped(data, 8 * list(checksums.STAMP.finditer(data))[5].end() + 999))
    assert set(read(session)[0]["attempt"]) == {1, 3, 4}


def test_a_flipped_bit_never_changes_a_journal(tmp_path):
    journal = Journal(tmp_path / "journal.sqlite", durable=False)
    journal.create()
    for number in range(12):
        journal.append("note", {"text": "é" * 9 * number, "x_m": number / 7}, [None, number, number / 3][number % 3])
    whole, data = journal.entries(), journal.file.read_bytes()
    used = [byte for byte in range(len(data)) if any(data[byte : byte + 4])]
    headers = [8 * (page + byte) + bit for page in range(0, len(data), 4096) for byte in range(12) for bit in range(8)]
    noticed, draw = 0, random.Random(1)
    for bit in headers + [8 * byte + draw.randrange(8) for byte in draw.sample(used, 1500)]:
        journal.file.write_bytes(flipped(data, bit))
        try:
            assert journal.entries() == whole
        except StorageError as error:
            noticed += str(journal.file) in str(error)
    assert noticed > 1000
