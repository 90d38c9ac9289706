"""Things that the experimenter presents, such as weights or fabrics. `task.Presented` is its interface."""
