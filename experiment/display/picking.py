"""Clicking the sheet's crosses in the camera's picture."""

from contextlib import closing

import numpy as np

from experiment.display.events import Click, Key, Typed
from experiment.display.feed import picture_on_stage
from experiment.display.screens import require_screen
from experiment.display.shapes import PAPER, RED, Box, Point, Rect, Shape, disc
from experiment.display.typeface import Typeface
from experiment.errors import Refusal
from hardware.camera.calibration import project
from hardware.camera.capture import Camera

BANNER = Rect(140, 4, 1000, 36)


def pick_crosses(camera: Camera, crosses: int, screen: int, what: str = "cross") -> dict[int, np.ndarray]:
    """The pixel of each cross that was not skipped, by its index."""
    require_screen()
    from experiment.display.canvas import Canvas

    face = Typeface()
    picks: list[Point | None] = []
    with closing(Canvas(face, screen, fullscreen=True)) as canvas:
        while len(picks) < crosses:
            if trouble := camera.trouble:
                raise Refusal(trouble)
            photo, to_stage = picture_on_stage(camera.frame)
            request = f"Click {what} {len(picks) + 1} of {crosses}"
            advice = f"{request}. Space skips it, Backspace goes back, Escape gives up."
            shapes: list[Shape] = [photo, Box(BANNER, PAPER), *face.fit(advice, BANNER, 22, align="centre")]
            canvas.show(shapes + [disc(pick, 16, None, RED) for pick in picks if pick], request)
            canvas.wait()
            for event in canvas.events():
                match event:
                    case Click(at):
                        picks.append(at)
                    case Typed(" "):
                        picks.append(None)
                    case Key("erase"):
                        del picks[-1:]
                    case Key("escape"):
                        raise Refusal("The calibration was given up, and nothing was changed.")
    return {at: project(np.linalg.inv(to_stage), pick) for at, pick in enumerate(picks[:crosses]) if pick}
