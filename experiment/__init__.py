"""munin itself. docs/architecture.md says which folder holds what."""
