"""Trains the phone encoder from transcribed English speech."""
