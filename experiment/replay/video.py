"""An attempt as an H.264 video, at its real speed."""

import math
import subprocess
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import imageio_ffmpeg

from experiment.analysis.playback import Playback
from experiment.errors import Refusal
from experiment.replay.picture import SIZE_PX, Picture

RATE_HZ = 30
LAST_PICTURE_S = 1.0
RAW = "-v error -f rawvideo -pix_fmt rgba -s {}x{} -r {} -i -".format(*SIZE_PX, RATE_HZ)
ENCODING = "-c:v libx264 -preset ultrafast -crf 20 -pix_fmt yuv420p"


def write_video(playback: Playback, file: Path, track: Callable[[range, str], Iterable[int]]) -> None:
    picture, frames = Picture(playback), range(math.ceil((playback.duration_s + LAST_PICTURE_S) * RATE_HZ))
    command = [imageio_ffmpeg.get_ffmpeg_exe(), *RAW.split(), *ENCODING.split(), f"file:{file}"]
    with (
        suppress(BrokenPipeError),  # the encoder has said why, and its exit code tells
        subprocess.Popen(command, stdin=subprocess.PIPE) as encoder,
    ):
        assert encoder.stdin
        for frame in track(frames, "Drawing"):
            encoder.stdin.write(picture.at(frame / RATE_HZ).data)
    if encoder.returncode:
        raise Refusal(f"The encoder could not write {file.name}. Check that the disk has room.")
