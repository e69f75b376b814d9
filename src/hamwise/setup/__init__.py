"""From an address to a watched account: finding its server, signing in, the settings and the service."""
