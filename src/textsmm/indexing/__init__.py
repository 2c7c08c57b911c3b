"""A corpus's search index as users meet it: built once, kept in a file, and never used stale."""
