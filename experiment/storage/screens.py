"""What a session measured of the participant's screen, and when that puts its data in doubt."""

from collections.abc import Sequence
from typing import NamedTuple

DROPPED_SHARE = 0.05
MIN_FRAMES = 120  # a share of fewer says little
SAME_SCALE = 1.02  # the largest ratio that is no change


class ScreenScale(NamedTuple):
    """How large the task was drawn. Pixels are the pointer's: a desktop scaled to 200% may have half as many."""

    pixels_per_m: float  # of the task, at its middle
    width_px: int  # of the window
    height_px: int
    screen_width_px: int | None = None
    screen_height_px: int | None = None
    screen_width_m: float | None = None  # as the screen reports it
    task: str = ""  # each has its own scale. Empty where a session did not record it, since it had only one

    @property
    def window(self) -> str:
        return f"{self.width_px} × {self.height_px}"

    @property
    def magnification(self) -> float | None:
        """Metres on the screen for a metre of the task."""
        if not (self.screen_width_m and self.screen_width_px):
            return None
        return self.pixels_per_m * self.screen_width_m / self.screen_width_px


def first_scale(scales: Sequence[ScreenScale], task: str) -> ScreenScale | None:
    """Of one person's, the one at which they first saw this task."""
    return next((scale for scale in scales if scale.task in (task, "")), None)


def change_of_scale(before: ScreenScale, after: ScreenScale) -> str | None:
    """Pixels decide how far a mouse must go, and the size on the screen what is seen."""
    if _differ(before.pixels_per_m, after.pixels_per_m):
        change = f"from {before.pixels_per_m:.0f} to {after.pixels_per_m:.0f} pixels a metre"
        return f"the task's scale changed {change}, because {_cause(before, after)}"
    if before.magnification and after.magnification and _differ(before.magnification, after.magnification):
        return f"the task's size on the screen changed by {after.magnification / before.magnification - 1:+.0%}"
    return None


def too_many_dropped(frames: int, dropped: int) -> str | None:
    due = frames + dropped
    if due < MIN_FRAMES or dropped <= DROPPED_SHARE * due:
        return None
    return f"the screen dropped {dropped / due:.0%} of its frames"


def screen_concerns(scales: Sequence[ScreenScale], frames: int, dropped: int) -> list[str]:
    """Of one person. A window that is dragged to another size has many scales, so only the latest change is named."""
    compared = (change_of_scale(first_scale(scales, scale.task) or scale, scale) for scale in scales)
    changes = list(filter(None, compared))
    return list(filter(None, [*changes[-1:], too_many_dropped(frames, dropped)]))


def _cause(before: ScreenScale, after: ScreenScale) -> str:
    if before.window != after.window:
        return f"the window went from {before.window} to {after.window} pixels"
    return "the task or the camera's view of it was changed"


def _differ(one: float, other: float) -> bool:
    return max(one, other) > SAME_SCALE * min(one, other)
