"""Voice conversion from a few minutes of each speaker."""
