"""Sockets, worker processes and scheduling, for all three protocols."""
