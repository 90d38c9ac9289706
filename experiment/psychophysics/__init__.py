"""Measuring what people can tell apart. It knows levels and answers, and no task, file or screen.

`procedure` says which level comes next, `psychometric` fits a curve to any answers, and `thresholds` turns one
person's answers to a protocol's comparison into the numbers of the report.
"""
