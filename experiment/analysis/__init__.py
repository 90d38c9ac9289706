"""From a stored study to tidy tables, tests, figures and the report. It knows tasks only by their metrics and reports.

The interface: `analyze` (the report), `dataset` and `tables` (what exports write), `averages` and `means`,
`exclusions`, `playback`, `answer_sheet`; and for a task's report `cohort`, `inference`, `hypotheses` and `style`.
"""
