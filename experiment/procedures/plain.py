"""The trial of a condition that names no procedure: the task, once."""

from experiment.plugins import Procedure, TrialRun


class PlainTrial(Procedure):
    name = "plain"
    keeps_records = False

    def run(self, trial: TrialRun) -> None:
        trial.feedback(trial.attempt().feedback)

    def seconds(self, attempt_s: float) -> float:
        return attempt_s

    def in_words(self) -> str:
        return ""
