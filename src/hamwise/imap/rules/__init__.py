"""What a pass learns, and which mail it moves."""
