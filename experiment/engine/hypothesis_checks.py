"""Whether the analysis plan can be carried out. Afterwards, mending it would be post hoc."""

from collections.abc import Mapping
from typing import Any

from protocols.errors import ProtocolError
from protocols.schema import Protocol
from questionnaires.schema import Questionnaire


def check_hypotheses(protocol: Protocol, questionnaires: Mapping[str, Questionnaire]) -> None:
    if extra := protocol.analysis.extra_metrics:
        known = [name for each in protocol.variants for name in _measured(protocol, each.condition, questionnaires)]
        known += [each.name for each in protocol.task.report().measures]
        if unknown := [metric for metric in extra if metric not in known]:
            raise ProtocolError(
                f"The protocol's analysis.extra_metrics names '{unknown[0]}', which is not measured. "
                f"Choose from {', '.join(dict.fromkeys(known))}."
            )
    for hypothesis in protocol.hypotheses:
        compared: list[str | None] = [
            name for name in (hypothesis.lower, hypothesis.higher) if name in protocol.conditions
        ]
        for name in compared or [hypothesis.condition]:  # None stands for any
            conditions = [each.condition for each in protocol.variants if name in (None, each.name)]
            known = [metric for each in conditions for metric in _measured(protocol, each, questionnaires)]
            if not conditions:  # phases may leave a condition out
                continue
            if not set(hypothesis.metrics) <= set(known):
                known += [each.name for each in protocol.task.report().measures]
            if unknown := [metric for metric in hypothesis.metrics if metric not in known]:
                raise ProtocolError(
                    f"The protocol's hypothesis {hypothesis.name} names '{unknown[0]}', which is not measured"
                    f"{f' in the condition {name!r}' if name else ''}. Choose from {', '.join(dict.fromkeys(known))}."
                )


def _measured(protocol: Protocol, condition: Any, questionnaires: Mapping[str, Questionnaire]) -> list[str]:
    forms = (*condition.block.questionnaires, *condition.block.trial_questionnaires)
    metrics = [each.name for each in protocol.metrics() if each.name not in condition.task.lacks(condition)]
    metrics += condition.comparison.measures if condition.comparison else []
    return metrics + [scale for form in forms for scale in questionnaires[form].with_subscales().subscales]
