"""Whether an adapter keeps its contract: `python -m experiment.controller.conformance NAME`. No device is needed.

This is the address that the manual gives. The controller itself does not use it.
"""

from typing import Annotated, Any

import typer

from experiment.forces.guidance import adapter_checks
from hardware.checklist import assert_passed, exit_with, run_checks, typed_options


def assert_conforms(name: str, **options: Any) -> None:
    """For a lab's own pytest."""
    assert_passed(name, run_checks(adapter_checks.CHECKS, adapter_checks.ScriptedTool(name, options)))


def main(
    name: str,
    option: Annotated[list[str] | None, typer.Option(help="As in a protocol: gain=0.5. May be repeated.")] = None,
) -> None:
    """Check an adapter that runs beside the tick, on scripted movements."""
    exit_with(run_checks(adapter_checks.CHECKS, adapter_checks.ScriptedTool(name, typed_options(option))))


if __name__ == "__main__":
    typer.run(main)
