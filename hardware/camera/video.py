"""Recording camera pictures as H.264 in Matroska, which plays up to wherever a kill cuts it."""

import logging
import queue
import subprocess
import threading
import time
from pathlib import Path

import cv2
import imageio_ffmpeg

from hardware.camera.capture import CameraFrame
from hardware.errors import DeviceError

BACKLOG = 30  # pictures; past this they are dropped, never waited for
DECODING = "-v error -n -probesize 32 -f rawvideo -pix_fmt yuv420p"
ENCODING = (
    "-c:v libx264 -preset ultrafast -tune zerolatency -crf 23 -g 30 -threads 1 "
    "-flush_packets 1 -cluster_time_limit 500 -f matroska"
)
FINISHING_S = 20


def times_file(video: Path) -> Path:
    return video.with_suffix(".frames.csv")


class VideoRecorder:
    """The files appear with the first picture. Row n of the times file describes frame n of the video."""

    def __init__(self, path: Path, rate_hz: float) -> None:
        for each in (path, times_file(path)):
            if each.exists():
                raise DeviceError(f"{each} exists already, and a recording is never overwritten.")
        self._path, self._rate_hz = path.absolute(), rate_hz
        self._backlog: queue.SimpleQueue[tuple[CameraFrame, float, int] | None] = queue.SimpleQueue()
        self._last: CameraFrame | None = None
        self._dropped = 0
        self._unix_offset_s = time.time() - time.perf_counter()
        self._thread = threading.Thread(target=self._run, name="recorder", daemon=True)
        self._thread.start()

    def add(self, frame: CameraFrame) -> None:
        """Note that this picture is on screen now."""
        if frame is self._last:
            return
        self._last = frame
        if self._backlog.qsize() >= BACKLOG:
            self._dropped += 1
        else:
            self._backlog.put((frame, time.perf_counter(), self._dropped))
            self._dropped = 0

    def stop(self) -> None:
        self._backlog.put(None)

    def wait(self) -> None:
        """After `stop`: until the file is complete."""
        self._thread.join(FINISHING_S)

    def _run(self) -> None:
        try:
            self._encode()
        except (OSError, RuntimeError) as error:  # the session's own data matter more, so it carries on
            logging.getLogger(__name__).error("The video %s ends early: %s", self._path, error)

    def _encode(self) -> None:
        if (entry := self._backlog.get()) is None:
            return
        width, height = (side - side % 2 for side in entry[0].size_px)  # H.264 needs even sides
        raw = f"{DECODING} -s {width}x{height} -r {self._rate_hz} -i -"
        command = [imageio_ffmpeg.get_ffmpeg_exe(), *raw.split(), *ENCODING.split(), f"file:{self._path}"]
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with (
            times_file(self._path).open("x", buffering=1, encoding="utf-8") as times,
            subprocess.Popen(command, stdin=subprocess.PIPE) as encoder,
        ):
            assert encoder.stdin
            times.write("frame,shown_unix_s,age_s,dropped_before\n")
            number = 0
            while entry:
                frame, shown_s, dropped = entry
                unix_s, age_s = shown_s + self._unix_offset_s, shown_s - frame.arrived_s
                times.write(f"{number},{unix_s:.4f},{age_s:.4f},{dropped}\n")
                encoder.stdin.write(cv2.cvtColor(frame.bgra[:height, :width], cv2.COLOR_BGRA2YUV_I420).data)
                number, entry = number + 1, self._backlog.get()
        if encoder.returncode:
            raise RuntimeError(f"ffmpeg ended with code {encoder.returncode}")
