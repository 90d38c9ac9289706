import random
import re
from pathlib import Path

from hardware.drivers.packets import COMMAND_FRAME, REPLY_FRAME, Command, Parser, Reply


def test_the_manuals_example_frames_mean_what_it_says():
    manual = (Path(__file__).parents[2] / "docs" / "link.md").read_text(encoding="utf-8")
    command, reply = (bytes.fromhex(text) for text in re.findall(r"```\n(a5 [^`]+)```", manual))
    assert Parser(COMMAND_FRAME).feed(command) == [Command(1, 7, 1000, 1.0, -0.5)]
    assert Parser(REPLY_FRAME).feed(reply) == [Reply(2, 1001, 7, 1000, 5, 0.0625, -0.03125, 0.0625, 0)]


def test_no_flipped_bit_gets_through():
    frame = COMMAND_FRAME.pack(*Command(1, 7, 9, 1.0, 2.0))
    for bit in range(8 * len(frame)):
        damaged = (int.from_bytes(frame) ^ 1 << bit).to_bytes(len(frame))
        assert Parser(COMMAND_FRAME).feed(damaged + frame) == [Command(1, 7, 9, 1.0, 2.0)]


def test_fuzzing_loses_exactly_the_damaged_frames():
    for seed in range(60):
        chance = random.Random(seed)
        stream, intact = b"", []
        for tick in range(100):
            reply = Reply(2, tick, int.from_bytes(REPLY_FRAME.header, "little"), 1000, 5, 0, 1, 2, 3)
            frame, at = REPLY_FRAME.pack(*reply), chance.randrange(4, REPLY_FRAME.size - 4)
            junk = chance.choice([chance.randbytes(chance.randrange(4, 90)), REPLY_FRAME.header * 5])
            damaged = [frame[:at], frame[at:], frame[:at] + frame[at + 1 :], frame[:at] + junk + frame[at:]]
            if chance.random() < 0.4:
                stream += chance.choice(damaged) + junk
            else:
                stream += chance.choice([b"", junk, frame[:at]]) + frame
                intact.append(reply)
        parser, found = Parser(REPLY_FRAME), []
        while stream:
            size = chance.randrange(120)
            found += parser.feed(stream[:size])
            stream = stream[size:]
        assert found == intact


def test_a_looped_back_command_is_no_reply():
    assert Parser(REPLY_FRAME).feed(COMMAND_FRAME.pack(*Command()) * 3) == []
