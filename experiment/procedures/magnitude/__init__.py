"""The [magnitude] procedure: people give each level a number, and a power law is fitted to those."""
