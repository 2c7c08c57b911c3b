"""Corpora that no default was chosen on, from the glosses of WordNet 3.0 (Princeton University)."""

from collections import defaultdict
from pathlib import Path

import numpy as np

# Two long documents from the very same neighbourhood share about one gloss, so they are no near duplicates.
GLOSSES_JOINED, NEIGHBOURHOOD = 15, 200


def read_glosses(folder: Path) -> dict[str, list[str]]:
    """By lexicographer file, in the database's order, in which related synsets stand together."""
    glosses = defaultdict(list)
    for part in ("noun", "verb", "adj", "adv"):
        for line in (folder / f"data.{part}").read_text("utf-8").splitlines():
            if not line.startswith(" "):  # the licence is indented
                fields, _, gloss = line.partition(" | ")
                glosses[f"{part}.{fields.split()[1]}"].append(gloss.strip())
    return glosses


def draw_documents(glosses: dict[str, list[str]], size: int, length: str) -> tuple[list[str], list[str]]:
    """Texts and their labels. A short text is a gloss, and a long one joins some from around it."""
    random = np.random.default_rng(0)
    places = [(label, row) for label, found in glosses.items() for row in range(len(found))]
    chosen = [places[at] for at in random.choice(len(places), size, replace=False)]

    def text(found: list[str], row: int) -> str:
        if length == "short":
            return found[row]
        start = max(0, min(row - NEIGHBOURHOOD // 2, len(found) - NEIGHBOURHOOD))
        nearby = found[start : start + NEIGHBOURHOOD]
        return ". ".join(nearby[at] for at in random.choice(len(nearby), GLOSSES_JOINED, replace=False))

    return [text(glosses[label], row) for label, row in chosen], [label for label, _ in chosen]
