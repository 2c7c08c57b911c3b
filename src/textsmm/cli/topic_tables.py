"""The tables that `textsmm topics` writes, and the input's columns that go into them."""

from itertools import count
from typing import Any

from textsmm.cli.inputs import read_batches
from textsmm.cli.outputs import free_name, with_columns
from textsmm.corpus import Corpus, CorpusOptions
from textsmm.errors import InputError
from textsmm.textmodel import TextModel
from textsmm.textmodel.topics import topic_table
from textsmm.topics import Assignment, Topic, TopicModel, groups, items, shares


def read_with_column(
    options: CorpusOptions, model: TextModel, by: str | None, period: str | None
) -> tuple[Corpus, Any]:
    """The corpus with the columns that the user keeps, and each document's cell in the column `by`."""
    kept = options.keep_columns
    wanted = [] if kept is None else kept if isinstance(kept, list) else [kept]
    keys = [str(key).casefold() for key in wanted]
    keeps_all = keys == ["all"]
    if by is not None and not keeps_all and by.casefold() not in keys:
        options = options.model_copy(update={"keep_columns": [by, *wanted]})
        keys.insert(0, by.casefold())
    corpus = Corpus.join(list(read_batches(options, model, "Reading")))
    if by is None:
        return corpus, None
    # The reader gives the columns their own names, in the order in which they were asked for.
    asked_as = map(str, count(1)) if keeps_all else keys
    names = dict(zip(asked_as, corpus.columns, strict=False)) | {x.casefold(): x for x in corpus.columns}
    if (name := names.get(by.casefold())) is None:
        raise InputError(f"--by needs a column of the corpus, which has no {by!r}")
    is_kept = keeps_all or len(corpus.columns) <= len(wanted)
    cells: list[Any] = corpus.columns[name] if is_kept else corpus.columns.pop(name)
    pairs = zip(corpus.label_sets, cells, strict=True)
    if corpus.multilabel and all(label in cell for labels, cell in pairs for label in labels):
        cells = corpus.labels  # The column is the labels', which a separator may have parted.
    if period:  # A column without dates is refused before the work.
        groups(items(cells), period)
    return corpus, cells


def topic_columns(
    corpus: Corpus, topics: TopicModel, described: list[Topic], assigned: Assignment
) -> dict[str, Any]:
    table = topic_table(topics, assigned)
    words = {topic.number: ", ".join(topic.words) for topic in described}
    columns = {"id": corpus.ids, "cluster": table.pop("topic")}
    columns |= {"words": list(map(words.get, assigned.topic.tolist())), **table}
    kept = {name: cells for name, cells in corpus.columns.items() if (name, cells) != ("id", corpus.ids)}
    return with_columns(columns, kept)


def share_table(topics: TopicModel, assigned: Assignment, cells: Any, by: str, period: str | None) -> Any:
    table = shares(assigned.topic, cells, period).rename(columns={"topic": "cluster"})
    table.insert(2, "name", table["cluster"].map({topic.number: topic.name for topic in topics.topics}))
    table["share"] = table["share"].round(6)
    return table.rename(columns={"group": free_name(by, table.columns[1:])})
