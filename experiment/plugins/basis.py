"""What a procedure says of its measures, so that none is tested where the result would mislead."""

from enum import Enum, auto
from typing import NamedTuple


class Basis(NamedTuple):
    """What sets the size of a measure, besides the person. The report tests only values of one basis together."""

    quantity: str = ""  # such as "stiffness_n_m". Not even a hypothesis compares or averages two of them
    unit: str = ""  # if it is that quantity's
    anchor: str = ""  # whatever else, in words that follow "with", such as "a reference of 200 N/m"
    instead: str = ""  # advice. If there is any, a hypothesis cannot compare two anchors either


class Claim(Enum):
    """What a hypothesis does with a measure."""

    ABOVE_A_NUMBER = auto()
    BELOW_A_NUMBER = auto()
    BETWEEN_PEOPLE = auto()
    BETWEEN_VISITS = auto()
    WITHIN_A_VISIT = auto()
