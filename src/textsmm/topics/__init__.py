"""Topics of document vectors: a tree that hardly depends on the seed, its words, and new documents' places.

`fitting.fit_topics` reads as the method does, and `model.TopicModel` is what it returns.
"""

from textsmm.topics.boilerplate import find_boilerplate, strip_boilerplate
from textsmm.topics.fitting import fit_topics
from textsmm.topics.grouping import groups, items
from textsmm.topics.model import Assignment, Branch, Topic, TopicModel
from textsmm.topics.shares import shares

__all__ = [
    "Assignment",
    "Branch",
    "Topic",
    "TopicModel",
    "find_boilerplate",
    "fit_topics",
    "groups",
    "items",
    "shares",
    "strip_boilerplate",
]
