"""A store that several hosts share, on Redis or Valkey."""
