"""The robot carries the unseen, relaxed hand to a place, so that a procedure can ask where it is."""
