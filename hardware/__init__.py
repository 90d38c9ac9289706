"""Devices and cameras, real and simulated. It imports nothing else of munin's.

The interface is `device` (what a driver offers), `drivers` (finding one), `conformance`, `pacing`,
`options` and `errors`.
"""
