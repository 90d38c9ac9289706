"""Probing: press into a surface, or hold still and feel. `task.Probing` is its interface."""
