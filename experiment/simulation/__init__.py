"""Virtual participants, who go through the same engine, tick and storage as people. It names no task.

The interface: `cohort.simulate` fills a study, `temporary_study` makes and analyses one that is thrown away, and
`sweep` does that over a grid of settings. `participant`, `arm` and `rig` put a virtual person into any frame loop.
"""
