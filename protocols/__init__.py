"""What a protocol may say, how it is read, and the schedule that follows from it."""
