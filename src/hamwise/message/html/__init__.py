"""What a reader sees of an HTML part, and what is hidden."""
