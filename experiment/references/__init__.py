"""From a condition's demonstrations and task frames to the curve that guides."""
