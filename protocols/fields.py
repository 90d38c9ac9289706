"""The building blocks of the protocol's tables."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

Positive = Annotated[float, Field(gt=0, strict=True)]
NonNegative = Annotated[float, Field(ge=0, strict=True)]
Coordinate = Annotated[float, Field(ge=-2, le=2, strict=True)]  # metres: past this, someone typed millimetres
Point = tuple[Coordinate, Coordinate]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)
