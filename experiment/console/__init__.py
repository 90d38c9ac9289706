"""The experimenter's window, in Qt."""
