"""Replaying labelled mail through a filter, measuring the result, and judging guesses."""
