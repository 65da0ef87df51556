"""Measures, tables, TextGrids and HTML pages."""
