"""Parameters become samples."""
