"""The plans that have passed, kept in the user's cache beside the compiled code.

The test has no chance in it, so the same code, parameters and handle pass again. A plan that failed is never kept.
"""

import hashlib
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from experiment.compiled import source_digest
from experiment.controller.free_handle import verdict
from experiment.controller.free_handle.bench import Handle
from experiment.controller.plan import Plan


def failure_of(plan: Plan, handle: Handle, area: verdict.Area, judges_push: bool) -> str | None:
    """As `verdict.first_failure`, but what has passed is not run again."""
    key, file = _key(plan, handle, area, judges_push), _file()
    if key in _passed(file):
        return None
    if failure := verdict.first_failure(plan, handle, area, judges_push):
        return failure
    _passed(file).add(key)
    with suppress(OSError), file.open("a", encoding="ascii") as keys:  # on a full disk, it is tested again
        keys.write(f"{key}\n")
    return None


def _key(plan: Plan, *circumstances: object) -> str:
    terms = [
        (source_digest(term.kernel.__module__), term.kernel.key, term.active, term.push_n, term.impedance)
        for term in plan.terms
    ]
    acting = [(term.lag_s, term.between_attempts, term.carries_to_m) for term in plan.terms]
    digest = hashlib.sha256(repr((terms, acting, plan.timing, circumstances)).encode())
    digest.update(plan.record["memory"][: plan.record["words"]])
    return digest.hexdigest()[:32]


def _file() -> Path:
    return user_cache_path("munin") / "compiled" / f"passed-{source_digest(verdict.__name__)}.txt"


@cache
def _passed(file: Path) -> set[str]:
    return set(file.read_text(encoding="latin-1").split()) if file.exists() else set()
