"""What the page may ask of the server: one module for each screen or kind of traffic."""
