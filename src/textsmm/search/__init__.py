"""Finding documents by their words and vectors, and finding duplicates. It knows arrays, not files."""
