"""A message's structure: its header, its parts, and their encodings."""
