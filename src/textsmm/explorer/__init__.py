"""A page on which to browse a corpus: a map of its documents, its tree of topics, and search."""
