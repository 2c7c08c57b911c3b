"""The numbers of the ranking.

The weights were chosen on Cranfield's dev queries, and on titles, quotations and rare names from training
documents of Reuters, 20 Newsgroups and the API docs. Each is relative to the best document's score for words.
"""

# BM25's usual saturation and length normalisation, as in bm25s.
K1, B = 1.5, 0.75
# A stop word such as "what" is rare in some corpora, and "interest" or "thin" can matter.
STOP_WEIGHT = 0.1
# Beside a weight of one for a word's stem: its exact form, and two neighbours of the query side by side.
EXACT_WEIGHT, PAIR_WEIGHT = 0.3, 0.2
# The query as typed outweighs all the rest. The power leaves little for half of its pairs of words.
LITERAL_WEIGHT, LITERAL_POWER = 3.0, 6
# The cosine's weight for a long query of common words. Short queries and rare names get less.
VECTOR_WEIGHT = 1.4
# A word's vector is half trusted once this many documents have it, and a query's at this many words.
TRUSTED_DOCUMENTS, TRUSTED_WORDS = 7, 2
# The query's vector moves towards the best documents, and most towards one that leads by this temperature.
FEEDBACK_DOCUMENTS, FEEDBACK_WEIGHT, FEEDBACK_TEMPERATURE = 5, 2.5, 0.2

# The best documents by stems get the full score, and the best of those have their word order read.
CANDIDATES, READ_IN_ORDER = 200, 25
# The commonest words, up to this share of the query's weight, have no say in choosing candidates.
DEFERRED_SHARE = 0.15
# One with less than this share, such as "the", counts only for the order of words.
NEGLIGIBLE_SHARE = 0.01
# Up to this size the vectors propose candidates too. Beyond it, only when the words find too few, and then
# from about so many documents of the nearest cells.
SCANNED_DOCUMENTS, CELLS, CELL_DOCUMENTS = 5_000, 256, 1_000
# A longer query, or a document used as one, keeps its weightiest words.
MOST_QUERY_WORDS = 64
PASSAGE_CHARACTERS = 160
