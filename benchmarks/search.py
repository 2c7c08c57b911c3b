"""Measure search beside bm25s, and duplicates, and write the tables of docs/search.md. Run it alone."""

import json
import re
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import combinations
from pathlib import Path
from typing import Any

import bm25s
import numpy as np
import Stemmer
from rapidfuzz.distance import Levenshtein

from benchmarks.common import Corpora, best_in_turn, run_sections, table, timed
from benchmarks.processes import run
from textsmm import SearchIndex, TextModel, find_duplicates, read_corpus
from textsmm.corpus import Corpus, CorpusOptions
from textsmm.corpus.judgements import read_judgements
from textsmm.evaluation.searching import ndcg, recall

QUERIES, MILLION, REVIEWS, TRAINING_REVIEWS, PLANTED = 500, 1_000_000, 100_000, 20_000, 1000
# A query and a number in, the rows of the best documents out.
Search = Callable[[str, int], Sequence[int]]


def rival(texts: list[str], *, stems: bool, backend: str = "numpy") -> Search:
    """bm25s as its README has it: English stop words, and Snowball's stems or none."""
    stemmer = Stemmer.Stemmer("english") if stems else None
    tokenize = partial(bm25s.tokenize, stopwords="en", stemmer=stemmer, show_progress=False)
    index = bm25s.BM25(backend=backend)
    index.index(tokenize(texts), show_progress=False)
    retrieve = partial(index.retrieve, show_progress=False, backend_selection=backend)
    return lambda query, n: retrieve(tokenize(query, return_ids=False), k=n)[0][0]


def methods(texts: list[str]) -> dict[str, Search]:
    index = SearchIndex(TextModel.fit(texts), texts)
    names = {"vectors": "Ours, `--by vectors`", "words": "Ours, `--by words`", "both": "**Ours**"}
    return {
        "bm25s": rival(texts, stems=False),
        "bm25s with stems": rival(texts, stems=True),
        **{name: lambda query, n, by=by: index.rank(query, n, by=by).rows for by, name in names.items()},
    }


def cranfield(corpora: Corpora, split: str = "test") -> str:
    options = CorpusOptions(source=corpora.source("Cranfield"))
    corpus = read_corpus(options)
    queries, rows = read_judgements(options, corpus.ids, [])[split], []
    for name, search in methods(corpus.texts).items():
        found = [([corpus.ids[row] for row in search(query.text, 100)], query.grades) for query in queries]
        means = np.mean([(ndcg(*answer), recall(*answer)) for answer in found], axis=0)
        rows.append([name, *(f"{100 * mean:.1f}" for mean in means)])
    return table([f"Cranfield, {len(queries)} {split} queries", "nDCG at 10", "Recall at 100"], rows)


def made_queries(texts: list[str]) -> dict[str, list[tuple[str, int]]]:
    """Queries of two kinds, each with the row that it was taken from."""
    random, words = np.random.default_rng(0), [text.split() for text in texts]
    rows = random.permutation([row for row, found in enumerate(words) if len(found) >= 20])[:QUERIES]
    starts = [random.integers(len(words[row]) - 7) for row in rows]
    sets = [set(re.findall(r"\w+", text.lower())) for text in texts]
    frequency = Counter(word for found in sets for word in found)
    rare = sorted(
        (w, row) for row, found in enumerate(sets) for w in found if frequency[w] == 1 and w.isalpha()
    )
    return {
        "quotation": [(" ".join(words[row][at : at + 8]), row) for row, at in zip(rows, starts, strict=True)],
        "rare word": [rare[at] for at in random.permutation(len(rare))[:QUERIES]],
    }


def first_hits(corpora: Corpora) -> str:
    columns = {}
    for title, name in {"Reuters": "Reuters", "20NG": "20NG paper"}.items():
        corpus = read_corpus(corpora.source(name))
        texts = [text for text, split in zip(corpus.texts, corpus.split, strict=True) if split == "test"]
        searches = methods(texts)
        for kind, queries in made_queries(texts).items():
            columns[f"{title}, {kind}"] = {
                method: np.mean([list(search(query, 1)) == [row] for query, row in queries])
                for method, search in searches.items()
            }
    rows = [[method, *(f"{100 * found[method]:.1f}" for found in columns.values())] for method in searches]
    return table(["The source comes first (%)", *columns], rows)


@cache
def reviews(corpora: Corpora) -> Corpus:
    return read_corpus(corpora.source("IMDB"))


@cache
def review_model(corpora: Corpora) -> Path:
    corpus = reviews(corpora)
    rows = np.random.default_rng(0).choice(len(corpus), TRAINING_REVIEWS, replace=False)
    model = TextModel.fit([corpus.texts[row] for row in rows], [corpus.labels[row] for row in rows])
    model.save(corpora.scratch / "reviews.smm")
    return corpora.scratch / "reviews.smm"


def write_texts(path: Path, texts: Any) -> Path:
    with path.open("w") as file:
        file.writelines(json.dumps({"text": text}) + "\n" for text in texts)
    return path


def speed(corpora: Corpora) -> str:
    texts, model = reviews(corpora).texts[:REVIEWS], review_model(corpora)
    source, kept = write_texts(corpora.scratch / "reviews.jsonl", texts), corpora.scratch / "reviews.index"
    # Compiling is not timed.
    SearchIndex(model, texts[:500]).search("film")
    rival(texts[:500], stems=True, backend="numba")("film", 10)
    index, seconds = timed(SearchIndex, model, source, kept)
    theirs, builds = zip(
        *(timed(rival, texts, stems=True, backend=name) for name in ("numpy", "numba")), strict=True
    )
    made = {kind: [query for query, _ in found[:200]] for kind, found in made_queries(texts).items()}
    keywords = [" ".join(sorted(query.split(), key=len)[-3:]) for query in made["quotation"]]
    rows = [
        ["Building the index", f"{min(builds):.1f} s", f"{seconds:.1f} s ({seconds / min(builds):.1f}×)", ""]
    ]
    for kind, queries in {
        "A query of eight words": made["quotation"],
        "Three": keywords,
        "One rare word": made["rare word"],
    }.items():
        runs = [
            lambda f=f, queries=queries: [f(q, 10) for q in queries]
            for f in (*theirs, index.rank, index.search)
        ]
        times = 1000 * best_in_turn(*runs, rounds=3) / len(queries)
        base, ours = times[:2].min(), times[2:]
        rows.append([kind, f"{base:.2f} ms", *(f"{time:.2f} ms ({time / base:.1f}×)" for time in ours)])
    query = "'a moving film about growing up'"
    cold = best_in_turn(
        partial(
            run, f"textsmm search {model.name} {source.name} {query} --index {kept.name}", corpora.scratch
        ),
        partial(run, f"textsmm classify {model.name} --text {query}", corpora.scratch),
    )
    header = [f"On {len(texts):,} reviews", "bm25s with stems", "Ours", "Ours, with passages"]
    return f"{table(header, rows)}\n\nA cold `search` takes {cold[0]:.2f} s, and `classify` {cold[1]:.2f} s."


def scale(corpora: Corpora) -> str:
    """Each document is the quarters of four reviews and a word of its own, so that the vocabulary grows."""
    model, random = review_model(corpora), np.random.default_rng(0)
    texts, kept, measured = reviews(corpora).texts, corpora.scratch / "scale.index", []

    def spliced(number: int, rows: Any) -> str:
        parts = (
            texts[row][len(texts[row]) * i // 4 : len(texts[row]) * (i + 1) // 4]
            for i, row in enumerate(rows)
        )
        return f"name{number} {' '.join(parts)}"

    for n_documents in (MILLION // 10, MILLION):
        drawn = random.integers(len(texts), size=(n_documents, 4)).tolist()
        source = write_texts(corpora.scratch / "scale.jsonl", map(spliced, range(n_documents), drawn))
        commands = f"search {model.name} {source.name} film --index {kept.name}", f"duplicates {source.name}"
        measured.append([run(f"textsmm {command}", corpora.scratch) for command in commands])
        text_size, size = source.stat().st_size / 1e9, kept.stat().st_size / 1e9
        source.unlink()
        kept.unlink()
    rows = [
        [
            name,
            *(f"{seconds:.0f} s, {peak / 1000:.1f} GB" for seconds, peak in runs),
            f"{runs[1][0] / runs[0][0]:.1f}×",
        ]
        for name, *runs in zip(["Building an index", "`duplicates`"], *measured, strict=True)
    ]
    header = ["Time and peak memory", f"{MILLION // 10:,} documents", f"{MILLION:,}", "Growth in time"]
    return f"{table(header, rows)}\n\nThe million have {text_size:.1f} GB, and their index {size:.1f} GB."


def duplicates(corpora: Corpora) -> str:
    """Precision counts planted pairs, and then also others with at most a quarter of the words changed."""
    rows = []
    for name in ("IMDB", "20NG paper", "Reuters", "Stack Overflow"):
        random, corpus = np.random.default_rng(0), reviews(corpora) if name == "IMDB" else None
        texts = list(dict.fromkeys((corpus or read_corpus(corpora.source(name))).texts))
        texts = [
            texts[row] for row in random.permutation(len(texts))[:10_000] if len(texts[row].split()) >= 10
        ]
        pool, first_copy = " ".join(texts[:PLANTED]).split(), len(texts)
        for text in texts[:PLANTED]:
            words = text.split()
            for place in random.choice(len(words), round(len(words) / 10), replace=False):
                words[place] = pool[random.integers(len(pool))]
            texts.append(" ".join(words))
        pairs = {pair for group in find_duplicates(texts).groups for pair in combinations(group.tolist(), 2)}
        right = sum(right - left == first_copy for left, right in pairs)
        others = [(texts[left], texts[right]) for left, right in pairs if right - left != first_copy]
        alike = sum(changed_share(*pair) <= 0.25 for pair in others)
        shares = right / PLANTED, right / len(pairs), (right + alike) / len(pairs)
        rows.append([name, f"{len(texts):,}", *(f"{100 * share:.1f}" for share in shares)])
    header = ["Documents", "Planted pairs found (%)", "Precision (%)", "With the corpus's own duplicates (%)"]
    return table(["", *header], rows)


def changed_share(one: str, other: str) -> float:
    """The share of words that must be edited: a judge that owes nothing to our own similarity."""
    return Levenshtein.normalized_distance(*(re.findall(r"\w+", text.lower()) for text in (one, other)))


SECTIONS = {
    "cranfield": cranfield,
    "first-hits": first_hits,
    "speed": speed,
    "scale": scale,
    "duplicates": duplicates,
}

if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"):
        run_sections(SECTIONS, "search.md", __doc__)
