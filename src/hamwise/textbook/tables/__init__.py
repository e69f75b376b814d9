"""Spreadsheet files: reading and writing them, typing their columns, and cross-validation."""
