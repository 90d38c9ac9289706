"""Drawing shapes as textures. The only module that calls OpenGL."""

import ctypes
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from experiment.display import sprites
from experiment.display.shapes import Box, Figure, Label, Photo, Rect, Shape, Viewport
from experiment.display.toolkit import gl
from experiment.display.typeface import Typeface

MAX_SPRITES = 600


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


class Painter:
    def __init__(self, typeface: Typeface) -> None:
        self._typeface = typeface
        self._sprites: dict[Shape, tuple[Texture, int, int]] = {}
        self._photo = Texture()
        self._uploaded: np.ndarray | None = None
        self._size = (0, 0)
        self._previous: Sequence[Shape] = ()
        self._recorded: list[Shape] | None = None  # in the display list
        self._display_list = gl.glGenLists(1)

    def paint(self, shapes: Sequence[Shape], size: tuple[int, int]) -> None:
        """Into a window of `size` pixels. OpenGL is left as it was found, for PsychoPy's stimuli."""
        if size != self._size or len(self._sprites) > MAX_SPRITES:
            self._size, self._viewport = size, Viewport(size)
            self._previous, self._recorded = (), None
            while self._sprites:
                self._sprites.popitem()[1][0].delete()
        _save_state()
        try:
            _set_state(size)
            for shape in shapes[self._replay_steady(shapes) :]:
                self._draw(shape)
        finally:
            _restore_state()

    def _replay_steady(self, shapes: Sequence[Shape]) -> int:
        """Draw the first shapes, as far as the previous frame had them too, in one call. Returns how many."""
        steady: list[Shape] = []
        for shape, previous in zip(shapes, self._previous, strict=False):
            if isinstance(shape, Photo) or not (shape is previous or shape == previous):
                break
            steady.append(shape)
        if steady != self._recorded:  # their textures exist already, so no upload is recorded
            gl.glNewList(self._display_list, gl.GL_COMPILE)
            for shape in steady:
                self._draw(shape)
            gl.glEndList()
        gl.glCallList(self._display_list)
        self._previous, self._recorded = shapes, steady
        return len(steady)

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
            pixels, across, down = sprites.paint(shape, self._viewport.scale, self._typeface)
            texture = Texture(sprites.inked_quads(pixels))
            texture.upload(pixels)
            self._sprites[shape] = texture, across, down
        return self._sprites[shape]


def _save_state() -> None:
    gl.glPushAttrib(gl.GL_ENABLE_BIT | gl.GL_COLOR_BUFFER_BIT | gl.GL_TEXTURE_BIT | gl.GL_VIEWPORT_BIT)
    gl.glPushClientAttrib(gl.GL_CLIENT_VERTEX_ARRAY_BIT)
    for matrix in (gl.GL_PROJECTION, gl.GL_MODELVIEW):
        gl.glMatrixMode(matrix)
        gl.glPushMatrix()


def _restore_state() -> None:
    for matrix in (gl.GL_PROJECTION, gl.GL_MODELVIEW):
        gl.glMatrixMode(matrix)
        gl.glPopMatrix()
    gl.glPopClientAttrib()
    gl.glPopAttrib()


def _set_state(size: tuple[int, int]) -> None:
    """Whatever a stimulus has left behind."""
    gl.glViewport(0, 0, *size)
    gl.glMatrixMode(gl.GL_PROJECTION)
    gl.glLoadIdentity()
    gl.glOrtho(0, size[0], size[1], 0, -1, 1)
    gl.glMatrixMode(gl.GL_MODELVIEW)
    for feature in (gl.GL_SCISSOR_TEST, gl.GL_DEPTH_TEST, gl.GL_STENCIL_TEST, gl.GL_CULL_FACE, gl.GL_POLYGON_SMOOTH):
        gl.glDisable(feature)
    gl.glUseProgram(0)
    gl.glActiveTexture(gl.GL_TEXTURE1)  # a stimulus's mask
    gl.glDisable(gl.GL_TEXTURE_2D)
    gl.glActiveTexture(gl.GL_TEXTURE0)
    gl.glEnable(gl.GL_TEXTURE_2D)
    gl.glTexEnvi(gl.GL_TEXTURE_ENV, gl.GL_TEXTURE_ENV_MODE, gl.GL_REPLACE)
    gl.glBindBuffer(gl.GL_ARRAY_BUFFER, 0)
    gl.glClientActiveTexture(gl.GL_TEXTURE0)
    gl.glDisableClientState(gl.GL_COLOR_ARRAY)
    gl.glEnableClientState(gl.GL_VERTEX_ARRAY)
    gl.glEnableClientState(gl.GL_TEXTURE_COORD_ARRAY)
    gl.glEnable(gl.GL_BLEND)
    gl.glBlendFunc(gl.GL_ONE, gl.GL_ONE_MINUS_SRC_ALPHA)  # sprites are premultiplied
