"""Files and devices become samples, and back."""
