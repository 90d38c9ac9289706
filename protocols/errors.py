class ProtocolError(ValueError):
    """A protocol that cannot be used. The message names the file, the place and the cause."""
