"""Markers and samples for a lab's other recorders, each kind sent by a process of its own.

`opening.open_outlets` starts those that a protocol asks for, and `process.Outlet` is the engine's end of one.
"""
