"""Folders, audio and transcripts become utterances."""
