"""The mathematics. Knows nothing of mail or storage."""
