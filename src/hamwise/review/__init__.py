"""The review page: what the filter did, and one tap to correct it."""
