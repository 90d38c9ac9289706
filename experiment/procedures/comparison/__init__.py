"""The [comparison] procedure: intervals of the task and a forced choice, to measure what people can tell apart.

`settings` is its table and `procedure` runs a trial. `levels` says which level comes next, and `thresholds` turns one
person's answers into the numbers of `report`.
"""
