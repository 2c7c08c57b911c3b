"""Finding documents by their words and vectors. It knows arrays, not files."""
