"""Stream, and its saved format."""
