"""The textbook methods, applied to the stored counts of words."""
