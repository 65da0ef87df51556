"""Phone HMMs, alignments and their scores."""
