"""The [identification] procedure: people learn the names of some stimuli, and then say which one they were given."""
