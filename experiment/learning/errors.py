class LearningError(ValueError):
    """Data or settings that no sound model can come from. The message names the cause."""
