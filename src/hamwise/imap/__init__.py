"""Cleaning an IMAP inbox, and learning from what its owner moves."""
