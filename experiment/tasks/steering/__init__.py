"""Steering a tool through a corridor, with or without guidance. `task.Steering` is the way in."""
