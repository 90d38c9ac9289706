"""A participant's window in a process of its own, showing whatever a test hands it."""

import multiprocessing
import os
from pathlib import Path

from experiment.engine.screen import Page, Response
from experiment.plugins import Trial
from experiment.tasks.steering.task import Steering
from protocols.texts import Texts
from questionnaires import library

FORK = Steering.model_validate(
    {
        "segments": {
            "upper_start": {"points_m": [[-0.1, 0.05], [-0.05, 0.0]]},
            "lower_start": {"points_m": [[-0.1, -0.05], [-0.05, 0.0]]},
            "middle": {"points_m": [[-0.05, 0.0], [0.05, 0.0]], "width_m": 0.015},
            "upper_end": {"points_m": [[0.05, 0.0], [0.1, 0.05]]},
            "lower_end": {"points_m": [[0.05, 0.0], [0.1, -0.05]]},
        },
        "paths": [["upper_start", "middle", "lower_end"], ["lower_start", "middle", "upper_end"]],
    }
)
SCENE = FORK.scene(Trial(None))


def serve(pipe, display, texts, options):
    os.environ["DISPLAY"] = display
    from experiment.display.window import ParticipantWindow

    window = ParticipantWindow(texts, **options)
    view, last, heard = Page("Opening", ""), Response(), []
    while True:
        last = window.frame(view)
        if last.action or last.answers or last.given is not None:
            heard.append(last.action or last.answers or last.given)
            last = Response()
        if not pipe.poll():
            continue
        match pipe.recv():
            case "show", new:
                view = new
                pipe.send(None)
            case "heard", _:
                pipe.send(heard)
                heard = []
            case "last", _:
                pipe.send(last)
            case "record", path:
                pipe.send(window.record(path))
            case _:
                window.close()
                return


class Puppet:
    def __init__(self, environment, texts=None, **options):
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self.process = context.Process(target=serve, args=(theirs, environment["DISPLAY"], texts or Texts(), options))
        self.process.start()
        theirs.close()

    def ask(self, what, argument=None):
        self._pipe.send((what, argument))
        return self._pipe.recv()

    def show(self, view):
        self.ask("show", view)
        self.ask("last")  # answered after the first frame of it

    def heard(self):
        """The actions and answers since last time, once the input so far has been handled."""
        return [each for _ in range(4) for each in self.ask("heard")]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.is_alive():
            self._pipe.send(("close", None))
        self.process.join(30)
        self.process.kill()


def bundled(name):
    return library.load(name, Path())


def as_asked_with_a_mouse(name):
    """Of a session that makes no video."""
    form = bundled(name)
    asked = [item for item in form.items if item.key not in ("forces", "experience", "video")]
    return form.model_copy(update={"items": asked})
