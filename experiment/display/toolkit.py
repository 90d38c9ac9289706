"""PsychoPy and pyglet, imported in the order that they need. Importing this needs a screen."""

import os

os.environ.setdefault("PSYCHOPYNOPACKAGES", "1")

# isort: off
from psychopy import logging, visual  # first, because it sets pyglet's options
import pyglet
from pyglet import gl
from pyglet.window import key, mouse
# isort: on

__all__ = ["gl", "key", "logging", "mouse", "pyglet", "visual"]
