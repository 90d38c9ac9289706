"""Guidance towards a learnt reference, and the adapters that move it. `law.GuidanceLaw` is the way in."""
