"""The participant's window, in PsychoPy."""
