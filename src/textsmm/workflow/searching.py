"""What `preprocess` finds out by searching the corpus, and keeps beside it for the later stages."""

from pathlib import Path

from pydantic import BaseModel

from textsmm.corpus import CorpusOptions, Dataset
from textsmm.corpus.judgements import JudgedQuery, read_judgements
from textsmm.evaluation.records import ModelResult, TrainResult

_FILE = "search.json"


class SearchFacts(BaseModel):
    near_duplicates: int | None = None
    judgements: dict[str, list[JudgedQuery]] = {}
    bm25: ModelResult | None = None
    notes: list[str] = []


def write_search_facts(dataset: Dataset, corpus: CorpusOptions, out: Path) -> SearchFacts:
    from textsmm.indexing.duplicates import count_near_duplicates

    facts = SearchFacts(near_duplicates=count_near_duplicates(dataset, out))
    if dataset.texts is not None and (judgements := read_judgements(corpus, dataset.ids, facts.notes)):
        from textsmm.evaluation.searching import score_bm25

        scores = TrainResult.model_validate(score_bm25(dataset, judgements))
        facts.judgements, facts.bm25 = (
            judgements,
            ModelResult(name="BM25", kind="bm25", params={"kind": "bm25"}, train=scores),
        )
    (out / _FILE).write_text(facts.model_dump_json(), encoding="utf-8")
    return facts


def read_search_facts(processed: Path) -> SearchFacts:
    """A corpus that an earlier release prepared has none."""
    file = processed / _FILE
    return SearchFacts.model_validate_json(file.read_bytes()) if file.exists() else SearchFacts()
