"""The PsychoPy window: shapes go in, events come out. The only module that touches OpenGL."""

import ctypes
import os
import sys
import time
from dataclasses import replace

import numpy as np
from PIL import ImageColor

from experiment.display import sprites
from experiment.display.events import Click, Event, Key, Move, Typed
from experiment.display.shapes import (
    HEIGHT,
    PAPER,
    WIDTH,
    Box,
    Figure,
    Label,
    Photo,
    Point,
    Rect,
    Shape,
    Viewport,
)
from experiment.display.typeface import Typeface

os.environ.setdefault("PSYCHOPYNOPACKAGES", "1")

# isort: off
from psychopy import logging, visual  # first, because it sets pyglet's options
import pyglet
from pyglet import gl
from pyglet.window import key, mouse
# isort: on

FRAME_S = 1 / 62  # just under a 60 Hz display's period, so that vsync leads where there is one
POINTER_SHOWN_S = 2.0
MAX_SPRITES = 600

# These count once however long they are held; the motions repeat.
KEYS = {
    key.ENTER: "enter",
    key.NUM_ENTER: "enter",
    key.TAB: "tab",
    0xFE20: "backtab",  # what X11 calls Shift+Tab
    key.ESCAPE: "escape",
    key.F5: "f5",
    key.F12: "f12",
}
MOTIONS = {
    key.MOTION_UP: "up",
    key.MOTION_DOWN: "down",
    key.MOTION_LEFT: "left",
    key.MOTION_RIGHT: "right",
    key.MOTION_BEGINNING_OF_LINE: "home",
    key.MOTION_END_OF_LINE: "end",
    key.MOTION_BACKSPACE: "erase",
    key.MOTION_DELETE: "erase",
}


class Texture:
    def __init__(self, quads: np.ndarray = sprites.WHOLE) -> None:
        """Only these quads are drawn. Their corners run from 0 to 1."""
        self._quads = np.ascontiguousarray(quads, np.float32)
        self._id = gl.GLuint()
        self.size = (0, 0)
        gl.glGenTextures(1, ctypes.byref(self._id))

    def upload(self, pixels: np.ndarray) -> None:
        """BGRA bytes, top row first. The driver copies these as they are, with no conversion."""
        pixels = np.ascontiguousarray(pixels)
        size = pixels.shape[1], pixels.shape[0]
        gl.glBindTexture(gl.GL_TEXTURE_2D, self._id)
        if size == self.size:
            gl.glTexSubImage2D(gl.GL_TEXTURE_2D, 0, 0, 0, *size, gl.GL_BGRA, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data)
            return
        self.size = size
        gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, gl.GL_RGBA, *size, 0, gl.GL_BGRA, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data)
        for wrap in (gl.GL_TEXTURE_WRAP_S, gl.GL_TEXTURE_WRAP_T):
            gl.glTexParameteri(gl.GL_TEXTURE_2D, wrap, gl.GL_CLAMP_TO_EDGE)

    def draw(self, x: int, y: int, width: int, height: int) -> None:
        gl.glBindTexture(gl.GL_TEXTURE_2D, self._id)
        sampling = gl.GL_NEAREST if (width, height) == self.size else gl.GL_LINEAR
        for scaling in (gl.GL_TEXTURE_MIN_FILTER, gl.GL_TEXTURE_MAG_FILTER):
            gl.glTexParameteri(gl.GL_TEXTURE_2D, scaling, sampling)
        gl.glLoadIdentity()
        gl.glTranslatef(x, y, 0)
        gl.glScalef(width, height, 1)
        gl.glVertexPointer(2, gl.GL_FLOAT, 0, self._quads.ctypes.data)
        gl.glTexCoordPointer(2, gl.GL_FLOAT, 0, self._quads.ctypes.data)
        gl.glDrawArrays(gl.GL_QUADS, 0, len(self._quads))

    def delete(self) -> None:
        gl.glDeleteTextures(1, ctypes.byref(self._id))


class Canvas:
    def __init__(self, typeface: Typeface, screen: int, fullscreen: bool) -> None:
        logging.console.setLevel(logging.ERROR)
        self.window = visual.Window(
            (WIDTH, HEIGHT) if fullscreen else _windowed_size(),
            screen=screen,
            fullscr=fullscreen,
            color=ImageColor.getrgb(PAPER),
            colorSpace="rgb255",
            units="pix",
            winType="pyglet",
            allowGUI=True,
            checkTiming=False,
            autoLog=False,
            gammaErrorPolicy="ignore",
        )
        self.pointer: Point | None = None
        self._typeface = typeface
        self._native = self.window.winHandle
        self._sprites: dict[Shape, tuple[Texture, int, int]] = {}
        self._photo = Texture()
        self._uploaded: np.ndarray | None = None
        self._shown: list[Shape] | None = None
        self._events: list[Event] = []
        self._next_frame_s = self._moved_s = 0.0
        self._pointer_is_visible = True
        self._size = (0, 0)
        self._held_digit = ""
        self._listen()

    def show(self, shapes: list[Shape], title: str) -> None:
        """Draw these, unless they are what the screen shows already."""
        if shapes != self._shown:
            self._shown = shapes
            self._begin()
            for shape in shapes:
                self._draw(shape)
            self.window.flip()
        if (caption := f"Munin · {title}") != self._native.caption:
            self._native.set_caption(caption)

    def wait(self) -> None:
        """Sleep out what is left of this frame."""
        now_s = time.perf_counter()
        time.sleep(max(0.0, self._next_frame_s - now_s))
        self._next_frame_s = max(now_s, self._next_frame_s) + FRAME_S

    def events(self) -> list[Event]:
        self._native.dispatch_events()
        events, self._events = self._events, []
        return events

    def hide_idle_pointer(self, hide: bool) -> None:
        visible = not hide or time.perf_counter() - self._moved_s < POINTER_SHOWN_S
        if visible != self._pointer_is_visible:
            self._pointer_is_visible = visible
            self._native.set_mouse_visible(visible)

    def close(self) -> None:
        self.window.close()

    def _begin(self) -> None:
        size = self._native.get_framebuffer_size()
        if size != self._size or len(self._sprites) > MAX_SPRITES:
            self._size, self._viewport = size, Viewport(size)
            while self._sprites:
                self._sprites.popitem()[1][0].delete()
        gl.glViewport(0, 0, *size)
        gl.glDisable(gl.GL_SCISSOR_TEST)
        gl.glDisable(gl.GL_DEPTH_TEST)
        gl.glMatrixMode(gl.GL_PROJECTION)
        gl.glLoadIdentity()
        gl.glOrtho(0, size[0], size[1], 0, -1, 1)
        gl.glMatrixMode(gl.GL_MODELVIEW)
        gl.glEnableClientState(gl.GL_VERTEX_ARRAY)
        gl.glEnableClientState(gl.GL_TEXTURE_COORD_ARRAY)
        gl.glUseProgram(0)
        gl.glBlendFunc(gl.GL_ONE, gl.GL_ONE_MINUS_SRC_ALPHA)  # sprites are premultiplied
        gl.glEnable(gl.GL_TEXTURE_2D)
        gl.glTexEnvi(gl.GL_TEXTURE_ENV, gl.GL_TEXTURE_ENV_MODE, gl.GL_REPLACE)

    def _draw(self, shape: Shape) -> None:
        rect = shape.rect
        x, y = map(round, self._viewport.outward(rect.x, rect.y))
        if isinstance(shape, Photo):
            if shape.bgra is not self._uploaded:
                self._photo.upload(shape.bgra)
                self._uploaded = shape.bgra
            gl.glDisable(gl.GL_BLEND)
            self._photo.draw(x, y, *(round(side * self._viewport.scale) for side in rect[2:]))
            gl.glEnable(gl.GL_BLEND)
        else:
            texture, across, down = self._sprite(shape)
            texture.draw(x + across, y + down, *texture.size)

    def _sprite(self, shape: Label | Box | Figure) -> tuple[Texture, int, int]:
        if not isinstance(shape, Figure):  # one sprite serves wherever it is put
            shape = replace(shape, rect=Rect(0, 0, shape.rect.width, shape.rect.height))
        if shape not in self._sprites:
            image, across, down = sprites.paint(shape, self._viewport.scale, self._typeface)
            texture = Texture(sprites.inked_quads(image))
            texture.upload(np.asarray(image.convert("RGBa"))[..., [2, 1, 0, 3]])
            self._sprites[shape] = texture, across, down
        return self._sprites[shape]

    def _listen(self) -> None:
        """Take pyglet's events as they come: PsychoPy's mouse is polled, which misses a quick click."""

        def locate(x: int, y: int) -> Point:
            width, height = self._native.get_size()
            self.pointer = Viewport((width, height)).inward(x, height - 1 - y)
            self._moved_s = time.perf_counter()
            return self.pointer

        def on_mouse_press(x: int, y: int, button: int, _: int) -> None:
            if button == mouse.LEFT:
                self._events.append(Click(locate(x, y)))

        def on_key_press(symbol: int, modifiers: int) -> None:
            if name := KEYS.get(symbol):
                self._events.append(Key("backtab" if name == "tab" and modifiers & key.MOD_SHIFT else name))

        def on_text_motion(motion: int) -> None:
            if motion in MOTIONS:
                self._events.append(Key(MOTIONS[motion]))

        def on_text(text: str) -> None:
            if text.isprintable() and text != self._held_digit:
                self._events.append(Typed(text))
                self._held_digit = text if text.isdecimal() else ""  # or it would answer line after line

        def on_key_release(*_: int) -> None:
            self._held_digit = ""

        def redraw(*_: int) -> None:
            self._shown = None

        native = self._native
        native.on_mouse_press, native.on_key_press = on_mouse_press, on_key_press
        native.on_text_motion, native.on_text = on_text_motion, on_text
        native.on_mouse_enter = lambda x, y: self._events.append(Move(locate(x, y)))
        native.on_mouse_motion = lambda x, y, *_: self._events.append(Move(locate(x, y)))
        native.on_mouse_drag = lambda x, y, *_: self._events.append(Move(locate(x, y), dragging=True))
        native.on_mouse_release = native.on_mouse_leave = native.on_mouse_scroll = lambda *_: None
        native.on_close = lambda: self._events.append(Key("escape"))
        native.on_expose = native.on_resize = redraw
        native.on_key_release = on_key_release
        if sys.platform == "linux":
            # pyglet asks this only of its first connection to X11; without it a held key is pressed anew.
            pyglet.window.xlib.XkbSetDetectableAutoRepeat(native._x_display, 1, None)
            # A key that is let go in another window would otherwise be deaf once, and it may be F12.
            native.on_deactivate = native.pressed_keys.clear


def _windowed_size() -> tuple[int, int]:
    desktop = pyglet.canvas.get_display().get_default_screen()
    stage = Viewport((0.85 * desktop.width, 0.85 * desktop.height)).rect
    return round(stage.width), round(stage.height)
