"""Self-contained HTML pages: the evaluation report, and a message shaded by its evidence."""
