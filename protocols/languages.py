"""Further languages of one study. Each person gets one, and their answers are stored as if they had the first."""

from typing import Annotated

from pydantic import Field

from protocols.fields import Table

LanguageName = Annotated[str, Field(pattern=r"^\w[\w-]{0,19}$")]


class Language(Table):
    texts: dict[str, str] = Field(default_factory=dict)
    """In place of those under [texts]."""
    phrases: dict[str, str] = Field(default_factory=dict)
    """Instructions, and a procedure's questions and answers: each as the protocol has it, and its translation."""
    questionnaires: dict[str, str] = Field(default_factory=dict)
    """For each that the protocol names, the file with its translation."""
