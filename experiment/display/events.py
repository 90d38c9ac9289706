"""Input, in the order in which it happened."""

from dataclasses import dataclass

from experiment.display.shapes import Point


@dataclass(frozen=True)
class Click:
    at: Point


@dataclass(frozen=True)
class Move:
    at: Point
    dragging: bool = False


@dataclass(frozen=True)
class Key:
    name: str  # enter, tab, backtab, escape, f5, f12, up, down, left, right, home, end or erase


@dataclass(frozen=True)
class Typed:
    text: str


Event = Click | Move | Key | Typed
