"""Keeping our record of an account in step with its server, and moving mail safely."""
