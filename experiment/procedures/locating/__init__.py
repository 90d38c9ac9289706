"""After each attempt, the person points to where their unseen hand is."""
