"""What phoneticians measure in aligned speech: pitch and formants."""
