"""What a trial is made of. Each is found by name, like a lab's own."""
