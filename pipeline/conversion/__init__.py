"""Matched frames become joint clusters, and those the conversion function."""
