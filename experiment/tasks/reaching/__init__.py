"""Reaching to targets: rotated cursors, force fields and pointing. See docs/reaching.md.

`task` is the interface. `two_state.fit_two_state` and `fitts.throughput` also serve data from elsewhere.
"""
