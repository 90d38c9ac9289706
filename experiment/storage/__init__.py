"""A study on disk: its journals and sample files, and what is derived from them.

The interface is `study` (with `Study.readable_sessions` for carrying on past damage), `session`, `progress`, `visits`,
`protocol_files`, `samples`, `models`, `summary`, `integrity`, `copies` and `erasure`.
Old formats of journal entries are known to `upgrades` alone.
"""
