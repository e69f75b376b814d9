"""HTTP: a JSON API for web apps, rspamd's routes for mail servers, and metrics."""
