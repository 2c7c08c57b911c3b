"""Classifiers of documents' vectors and words. They know arrays, not files."""
