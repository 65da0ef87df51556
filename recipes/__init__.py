"""What makes the files that ship in the package."""
