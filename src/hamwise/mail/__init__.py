"""Mailboxes in, readable content and tokens out, and verdicts stamped on the bytes."""
