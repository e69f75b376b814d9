"""Compiled code, private and typed, and the kinds of token that it shares with Python."""
