"""Samples become WORLD parameters and MFCCs, on one frame clock."""
