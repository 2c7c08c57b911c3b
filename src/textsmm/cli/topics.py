"""`textsmm topics`: find, keep, edit and assign a corpus's topics, or list a word's nearest words."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from textsmm.cli.flags import CORPUS, READING, Count, ModelFile, Seed, output_option, with_flags
from textsmm.cli.inputs import corpus_options, load_with_vectors
from textsmm.cli.outputs import TABLES, check_output, save_table
from textsmm.cli.terminal import note, plain, print_row
from textsmm.errors import InputError

if TYPE_CHECKING:
    from textsmm.corpus import Corpus
    from textsmm.topics import Assignment, Branch, Topic, TopicModel

Period = Literal["day", "week", "month", "quarter", "year"]


@with_flags(READING)
def run(
    model_file: ModelFile,
    source: Annotated[str | None, CORPUS] = None,
    clusters: Annotated[
        Count | None, Option("-n", "--clusters", metavar="N", help="Topics to cut the tree into.")
    ] = None,
    output: Annotated[Path | None, output_option("A .csv or .parquet table of documents' topics.")] = None,
    save: Annotated[bool, Option("--save", help="Keep the topics in the model file.")] = False,
    refit: Annotated[bool, Option("--refit", help="Find topics anew, though the model has some.")] = False,
    rename: Annotated[list[str] | None, Option(metavar="N=NAME", help="Name a saved topic.")] = None,
    merge: Annotated[list[str] | None, Option(metavar="N,N", help="Make saved topics one.")] = None,
    by: Annotated[str | None, Option(metavar="COLUMN", help="A column of groups or dates.")] = None,
    period: Annotated[Period | None, Option(help="For dates. Chosen if left out.")] = None,
    shares: Annotated[Path | None, Option(metavar="FILE", help="A table of topics' shares --by it.")] = None,
    tree: Annotated[bool, Option("--tree", help="Show the broader and finer topics.")] = False,
    words: Annotated[Count, Option(metavar="N", help="Words to show.")] = 10,
    documents: Annotated[Count, Option(metavar="N", help="Typical documents to show.")] = 3,
    seed: Annotated[Seed | None, Option(metavar="N", help="Find topics anew from it.")] = None,
    word: Annotated[str | None, Option(metavar="WORD", help="List the words nearest to this one.")] = None,
    **flags: Any,
) -> None:
    edits = bool(rename or merge)
    if word is not None:
        if source or output or edits or save:
            raise InputError("give either a CORPUS or a --word, whose nearest words are only printed")
        _print_nearest(model_file, word, words)
        return
    refit = refit or seed is not None
    if source is None and (output or shares or refit):
        raise InputError("--output, --shares, --refit and --seed are for a CORPUS")
    if (by is None) != (shares is None) or (period and by is None):
        raise InputError("shares need both --by COLUMN and --shares FILE")
    if output and shares and output.resolve() == shares.resolve():
        raise InputError("--output and --shares must be different files")
    options = corpus_options(source, flags) if source else None
    for table in (output, shares):
        check_output(table, TABLES, model_file, options)
    if save or edits:
        check_output(model_file, ())
    model = load_with_vectors(model_file)
    if model.topics is None and options is None:
        raise InputError("give either a CORPUS to cluster or a --word: this model has no saved topics")
    if edits and (model.topics is None or refit or clusters):
        raise InputError("--rename and --merge are for topics as they are saved: --save these first")

    from textsmm.topics.model import check_number

    check_number(clusters)
    if options:
        from textsmm.cli.topic_tables import read_with_column, share_table, topic_columns

        corpus, cells = read_with_column(options, model, by, period)
        features = model.features(corpus)
    if options and (model.topics is None or refit):
        model.fit_topics(features, clusters, seed=seed or 0)
        if clusters is None:
            note(f"Chose {len(model.topics or ())} clusters; --clusters sets another number.")
    elif model.topics:
        model.topics = _edited(model.topics.cut(clusters) if clusters else model.topics, merge, rename)
        if options:
            note("These are the topics saved in the model; --refit finds this corpus's own.")
    topics = model.topics
    assert topics is not None
    if clusters and len(topics) < clusters:
        note(f"There are only {len(topics):,} distinct documents or leaves of the tree to cluster.")

    described, assigned = topics.describe(words), None
    if options:
        assigned = topics.assign(vectors := model.topic_vectors(features))
        if output:
            save_table([topic_columns(corpus, topics, described, assigned)], output)
        if shares:
            save_table([share_table(topics, assigned, cells, str(by), period)], shares)
    if save or edits:
        model.save(model_file)
        note(f"Saved {len(topics):,} topics in {model_file}.")
    # Printing comes last, because a reader such as `head` can end the command.
    if tree:
        _print_tree(topics.outline(), assigned)
    elif assigned:
        _print_topics(described, topics, assigned, corpus, topics.typical(vectors, assigned, documents))
    else:
        for topic in described:
            print(_heading(topic, topic.size, topics))
    if assigned:
        _note_misfits(assigned)


def _edited(topics: "TopicModel", merges: list[str] | None, names: list[str] | None) -> "TopicModel":
    def number(text: str, usage: str) -> int:
        if not text.strip().isdecimal():
            raise InputError(f"{text!r:.40} is not a topic's number: write {usage}")
        return int(text)

    # Names first, so that each goes by the number that was shown.
    for given in names or ():
        before, _, name = given.partition("=")
        topics = topics.rename(number(before, '--rename 3="Late deliveries"'), name)
    for given in merges or ():
        topics = topics.merge(*(number(part, "--merge 3,7") for part in given.split(",")))
    return topics


def _heading(topic: "Topic", size: int, topics: "TopicModel") -> str:
    name = f" {plain(topic.name)}" if topic.number in topics.names else ""
    facts = f"{size:,} documents, cohesion {topic.cohesion:.2f}"
    return f"Cluster {topic.number}{name} ({facts}): {plain(', '.join(topic.words))}"


def _print_topics(
    described: list["Topic"],
    topics: "TopicModel",
    assigned: "Assignment",
    corpus: "Corpus",
    typical: dict[int, Any],
) -> None:
    for topic in described:
        print(_heading(topic, int((assigned.topic == topic.number).sum()), topics))
        for row in typical[topic.number]:
            print(f"  {plain(corpus.ids[row], 60)}  {plain(corpus.texts[row] if corpus.texts else '', 100)}")
        print()


def _print_tree(branches: list["Branch"], assigned: "Assignment | None", depth: int = 0) -> None:
    import numpy as np

    for branch in branches:
        size = np.isin(assigned.leaf, branch.leaves).sum() if assigned else branch.size
        bullet = f"{branch.number}." if branch.number else "-"
        print(f"{'  ' * depth}{bullet} {plain(branch.name)} ({size:,})")
        _print_tree(branch.children, assigned, depth + 1)


def _note_misfits(assigned: "Assignment") -> None:
    if left_out := int((assigned.topic == 0).sum()):
        note(f"Documents without a word that the model knows, which are in no cluster: {left_out:,}.")
    if outliers := int(assigned.outlier.sum()) - left_out:
        note(f"Outliers, which fit even their nearest topic badly: {outliers:,} of {len(assigned.topic):,}.")


def _print_nearest(model_file: Path, word: str, n_words: int) -> None:
    if not (nearest := load_with_vectors(model_file).nearest_words(word, n_words)):
        note(f"No word is near {word!r}: its row of T is zero.")
    for near, similarity in nearest:
        print_row(f"{similarity:.3f}", near)
