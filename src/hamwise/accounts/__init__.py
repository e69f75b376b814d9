"""A mail account's settings, its secret, and verified connections to its provider."""
