"""One module a command: each checks its outputs, does the work, writes and sums up."""
