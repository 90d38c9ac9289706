class QuestionnaireError(ValueError):
    """A questionnaire or an answer that cannot be used. The message names the place and the cause."""
