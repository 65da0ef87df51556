"""A short study to copy and change: how do the presets and the two kinds of training compare?"""
