"""Psychometric curves and QUEST+. They know levels and answers, and no protocol, file or screen."""

from typing import Literal

Scale = Literal["log", "linear"]
