"""The one runner of conformance tests: for devices, adapters, tasks, force laws and metrics."""

import sys
import tomllib
from collections.abc import Callable, Iterable
from typing import Any, Literal, NamedTuple, NoReturn


class CheckResult(NamedTuple):
    check: str
    outcome: Literal["passed", "failed", "not tested"]
    detail: str = ""


class Failed(Exception):
    pass


class NotTested(Exception):
    pass


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise Failed(otherwise)


def run_checks(
    checks: Iterable[Callable[[Any], None]], subject: Any, stop_at_failure: bool = False
) -> list[CheckResult]:
    """Any error but `Failed` means that the plug-in cannot run, so the later checks would only say the same."""
    verdicts = []
    for check in checks:
        name = check.__name__.replace("_", " ")
        try:
            check(subject)
            verdicts.append(CheckResult(name, "passed"))
        except NotTested as reason:
            verdicts.append(CheckResult(name, "not tested", str(reason)))
        except Exception as error:
            ours = type(error).__module__.partition(".")[0] in ("experiment", "hardware", "protocols")
            verdicts.append(CheckResult(name, "failed", str(error) if ours else repr(error)))
            if stop_at_failure or not isinstance(error, Failed):
                break
    return verdicts


def assert_passed(name: str, verdicts: list[CheckResult]) -> None:
    if failed := [f"'{each.check}': {each.detail}" for each in verdicts if each.outcome == "failed"]:
        raise AssertionError(f"{name} fails the check {'; '.join(failed)}")


def exit_with(verdicts: list[CheckResult]) -> NoReturn:
    for each in verdicts:
        print(f"{each.outcome:<11}{each.check}{': ' if each.detail else ''}{each.detail}")
    sys.exit(int(any(each.outcome == "failed" for each in verdicts)))


def typed_options(lines: list[str] | None) -> dict[str, Any]:
    try:
        return tomllib.loads("\n".join(lines or ()))
    except tomllib.TOMLDecodeError as error:
        sys.exit(f"Write --option as NAME=VALUE in TOML, with text in quotes: {error}")
