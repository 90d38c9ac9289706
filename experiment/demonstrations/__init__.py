"""Demonstrations as people have them: a table, a folder of tables, or an NPZ archive with frames.

The interface is `read_demonstrations`, the `DemoFile` that it returns, and the module `preparing`, which turns that
into what `experiment.learning` takes.
"""

from experiment.demonstrations.file import DemoFile
from experiment.demonstrations.reading import read_demonstrations

__all__ = ["DemoFile", "read_demonstrations"]
