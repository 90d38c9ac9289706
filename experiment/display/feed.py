"""The camera's picture on the stage, and its recording."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from experiment.display.shapes import HEIGHT, WIDTH, Photo, Viewport
from experiment.engine.screen import TaskView
from experiment.plugins.scene import Outline
from hardware.camera.calibration import Calibration
from hardware.camera.capture import CameraFrame, open_camera
from hardware.camera.simulated import RenderedSheet, VideoFile
from hardware.camera.video import VideoRecorder
from hardware.errors import DeviceError


def picture_on_stage(frame: CameraFrame) -> tuple[Photo, np.ndarray]:
    """The picture, as large as fits, and the homography from its pixels to the stage."""
    viewport = Viewport((WIDTH, HEIGHT), frame.size_px)
    x, y = viewport.outward(0.5, 0.5)
    return Photo(viewport.rect, frame.bgra), np.array([[viewport.scale, 0, x], [0, viewport.scale, y], [0, 0, 1]])


class Feed:
    def __init__(
        self, spec: int | str, outlines: Sequence[Outline], calibration: Calibration, folder: Path, draw_tool: bool
    ) -> None:
        self.camera = open_camera(spec, list(outlines), folder)
        try:
            mapping = self.camera.mapping(calibration)
        except DeviceError:
            self.camera.close()
            raise
        source, self._frame = self.camera.source, self.camera.frame
        self._photo, pixels_to_stage = picture_on_stage(self._frame)
        self._rendered = source if isinstance(source, RenderedSheet) else None
        self._recorder: VideoRecorder | None = None
        self._finishing: list[VideoRecorder] = []
        self.to_stage = pixels_to_stage @ mapping.homography if mapping else None
        self.lacks_tool = not self._rendered and (draw_tool or isinstance(source, VideoFile))

    def lay(self, outline: Outline) -> None:
        if self._rendered:
            self._rendered.lay(outline)

    def photo(self, view: TaskView) -> Photo:
        if self._rendered:  # it draws a tool that has been delayed already
            self._rendered.tool_m = view.tool_m
        else:
            self.camera.delay_s = view.visual_delay_s
        if (frame := self.camera.frame) is not self._frame:
            self._frame, self._photo = frame, Photo(self._photo.rect, frame.bgra)
        return self._photo

    def was_shown(self) -> float:
        """Record the last photo, and return its age."""
        if self._recorder:
            self._recorder.add(self._frame)
        return self._frame.age_s

    def record(self, path: Path | None) -> None:
        if self._recorder:
            self._recorder.stop()
            self._finishing.append(self._recorder)
            self._recorder = None
        if path:
            self._recorder = VideoRecorder(path, self.camera.source.rate_hz)

    def close(self) -> None:
        self.record(None)
        self.camera.close()
        for recorder in self._finishing:
            recorder.wait()
