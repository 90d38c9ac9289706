"""The [adjustment] procedure: the person changes a setting until it matches a reference.

`settings` is its table and `procedure` runs a trial, in which `dial` follows the keys. `matches` has the measures.
"""
