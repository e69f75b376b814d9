"""A message in; what a reader sees and its tokens out."""
