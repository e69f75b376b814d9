"""From stored lessons to current models in memory: caching, catching up, teaching and ageing."""
