"""What the workers run: thin calls of the workflows, which return plain values."""
