"""What a session is handed of the analysis."""

from experiment.engine.decisions import Result, Wanted
from experiment.storage.session import Session


def measure(session: Session, wanted: Wanted) -> Result:
    from experiment.analysis.own_results import own_result  # takes seconds, and most sessions never ask

    return own_result(session, wanted)
