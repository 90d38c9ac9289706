"""Loading a maker's library, which the lab installs itself."""

import ctypes
import ctypes.util
import os
import sys
from collections.abc import Mapping
from typing import Any

from hardware.errors import DeviceError

VARIABLE = "MUNIN_DEVICE_LIBRARY"  # not a device option, because opening somebody's protocol must run no code


def load_library(product: str, files: Mapping[str, str], signatures: Mapping[str, tuple[Any, ...]]) -> ctypes.CDLL:
    """`files` has the file's name on each `sys.platform`. A signature is a result's type, then the arguments'."""
    if not (file := os.environ.get(VARIABLE) or files.get(sys.platform)):
        raise DeviceError(f"{product} is not made for this operating system.")
    if sys.platform == "win32":  # where Python does not look along PATH by itself
        file = ctypes.util.find_library(file) or file
    try:
        library = ctypes.CDLL(file)
        for name, (result, *arguments) in signatures.items():
            function = getattr(library, name)
            function.restype, function.argtypes = result, arguments
    except OSError as error:
        raise DeviceError(
            f"The library of {product} is missing or cannot be loaded ({error}). Install its 64-bit version, "
            f"or set the environment variable {VARIABLE} to the library's file."
        ) from None
    except AttributeError:
        raise DeviceError(f"{file} lacks {name}, so it is not the library of {product}, or an old one.") from None
    return library
