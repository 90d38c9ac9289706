class DeviceError(Exception):
    """A device or camera that cannot be used. The message names the likely cause and the remedy."""
