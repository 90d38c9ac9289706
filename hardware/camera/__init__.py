"""The camera above the slave, and the printed sheet under it.

The interface is `capture`, `video`, `check`, `calibration`, `fitting`, `sheet` and `underlay`.
"""
