"""Copies of a study for use elsewhere. The interface: `formats` (CSV, Excel and BIDS) and `backup`."""
