"""Replaying labelled mail through a filter, and measuring the result."""
