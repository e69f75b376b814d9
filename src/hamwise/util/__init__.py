"""Plumbing that knows nothing of mail."""
