"""An attempt in a window, at its real speed. Space pauses; the slider and the arrow keys scrub."""

import math
import signal
import time

from PyQt6.QtCore import QRect, QSize, Qt, QTimer
from PyQt6.QtGui import QImage, QPainter, QPaintEvent, QShortcut
from PyQt6.QtWidgets import QApplication, QHBoxLayout, QPushButton, QSlider, QVBoxLayout, QWidget

from experiment.analysis.playback import Playback
from experiment.replay.picture import SIZE_PX, Picture

FRAME_MS = 16


class View(QWidget):
    def __init__(self, picture: Picture) -> None:
        super().__init__()
        self._picture, self._t_s = picture, 0.0

    def seek(self, t_ms: int) -> None:
        self._t_s = t_ms / 1000
        self.update()

    def paintEvent(self, _: QPaintEvent | None) -> None:
        pixels = self._picture.at(self._t_s)
        place = QRect(self.rect().topLeft(), QSize(*SIZE_PX).scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio))
        place.moveCenter(self.rect().center())
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), Qt.GlobalColor.white)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(place, QImage(pixels.tobytes(), *SIZE_PX, QImage.Format.Format_RGBX8888))


class ReplayWindow(QWidget):
    def __init__(self, playback: Playback) -> None:
        super().__init__()
        self.setWindowTitle(f"munin replay: {playback.label} · {playback.number.in_words()}")
        view, self._button, self._timer = View(Picture(playback)), QPushButton(), QTimer(self)
        self._slider = QSlider(Qt.Orientation.Horizontal)
        self._slider.setRange(0, math.ceil(1000 * playback.duration_s))
        self._slider.setSingleStep(20)
        self._slider.setPageStep(500)
        self._slider.valueChanged.connect(view.seek)
        self._slider.actionTriggered.connect(self._pause)
        self._slider.sliderPressed.connect(self._pause)
        self._button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._button.clicked.connect(self._toggle)
        self._timer.timeout.connect(self._advance)
        QShortcut("Space", self).activated.connect(self._toggle)
        QShortcut("Escape", self).activated.connect(self.close)

        column, controls = QVBoxLayout(self), QHBoxLayout()
        column.setContentsMargins(0, 0, 0, 0)
        controls.setContentsMargins(10, 0, 10, 8)
        controls.addWidget(self._button)
        controls.addWidget(self._slider)
        column.addWidget(view, 1)
        column.addLayout(controls)
        self._slider.setFocus()

    def play(self) -> None:
        if self._slider.value() == self._slider.maximum():
            self._slider.setValue(0)
        self._began_s = time.perf_counter() - self._slider.value() / 1000
        self._button.setText("Pause")
        self._timer.start(FRAME_MS)

    def _pause(self) -> None:
        self._button.setText("Play")
        self._timer.stop()

    def _toggle(self) -> None:
        (self._pause if self._timer.isActive() else self.play)()

    def _advance(self) -> None:
        """By the clock, so that a slow computer drops pictures and keeps the speed."""
        self._slider.setValue(round(1000 * (time.perf_counter() - self._began_s)))
        if self._slider.value() == self._slider.maximum():
            self._pause()


def show(playback: Playback) -> None:
    application = QApplication(["munin"])
    window = ReplayWindow(playback)
    size = QSize(SIZE_PX[0], SIZE_PX[1] + window.minimumSizeHint().height())
    screen = window.screen()
    window.resize(size.boundedTo(screen.availableSize() * 0.95) if screen else size)
    window.show()
    window.play()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Qt's loop would swallow Ctrl+C
    application.exec()
