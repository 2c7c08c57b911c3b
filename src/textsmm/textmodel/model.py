"""A tokeniser, a vocabulary, a fitted kind of model, and perhaps a classifier and topics, used as one."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import cached_property, partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NoReturn, Self

import numpy as np
from scipy import sparse

from textsmm.classifiers import Classifier, Features
from textsmm.corpus import Corpus, Dataset, Documents, Reading, Tokenizer, Vectorizer, VocabularyOptions
from textsmm.errors import InputError
from textsmm.evaluation import selection
from textsmm.evaluation.embedder import Embedder
from textsmm.evaluation.tuning import OnTrial, Tuning, tune
from textsmm.models import name_of
from textsmm.models.base import Callback, Model
from textsmm.models.recipe import Recipe
from textsmm.models.smm import wrap
from textsmm.textmodel.columns import align, are_numbered
from textsmm.textmodel.contents import Contents, check_vocabulary, read_contents, write_contents
from textsmm.textmodel.inputs import LabelType, as_pandas, as_texts, check_order, dataset_of, read_labels
from textsmm.textmodel.topics import learn_topics, topic_table, without_boilerplate
from textsmm.topics.model import MAX_TOPICS, TopicModel
from textsmm.vectors import MAX_DOCUMENTS, Array, Matrix, sample_rows

if TYPE_CHECKING:
    from textsmm.evaluation.account import Account

# Texts in a list, Series or table, a `Corpus`, a matrix of counts in the model's columns, or `Features`.
Input = Iterable[str] | Corpus | Features | Any
Scored = list[tuple[str, float]]


class TextModel:
    """A fitted model that takes raw texts. `TextModel.fit` and `textsmm.load` make one.

    Parameters
    ----------
    estimator : SMM, BayesianSMM, SupervisedSMM, or a model of `KINDS`
        Fitted on counts of `vocabulary`. An estimator is copied, so that fitting it again does no harm.
    vocabulary : sequence of str
        The word of each column.
    tokenizer : Tokenizer, optional
        What made the counts. Without one, as for ready counts, texts go through the default tokeniser.
    reading : Reading, optional
        How the training corpus was read, so that a new table is read alike.

    Examples
    --------
    >>> texts = ["cats purr", "cats nap and purr", "stocks fell", "stocks and bonds fell"]
    >>> model = TextModel.fit(texts, ["pets", "pets", "money", "money"])
    >>> model.predict(["my cats", "unheard of"])
    ['pets', None]
    """

    def __init__(
        self,
        estimator: Any,
        vocabulary: Sequence[str],
        tokenizer: Tokenizer | None = None,
        reading: Reading | None = None,
    ) -> None:
        self.vocabulary, self.tokenizer, self.reading = list(vocabulary), tokenizer, reading or Reading()
        if not isinstance(estimator, Model):
            check_vocabulary(estimator := wrap(deepcopy(estimator)), self.vocabulary)
        self.kind: Model[Any] = estimator
        self.classifier: Classifier | None = None
        self.label_type: LabelType = "str"
        self.topics: TopicModel | None = None
        # What the fit found, which is not saved.
        self.tuning = Tuning()
        self.validation_accuracy: float | None = None
        self._revision = self.kind.revision
        # A `Pipeline` would call `fit`, drop the new model that it returns, and go on with this one.
        self.fit = _refuse_refit  # type: ignore[method-assign]

    def __repr__(self) -> str:
        sizes = f"{len(self.vocabulary):,} words, {len(self.classes)} classes"
        return f"<TextModel: {name_of(type(self.kind))}, {sizes}>"

    @property
    def estimator(self) -> Any:
        """The fitted SMM, or None for another kind."""
        return self.kind.estimator

    @property
    def n_components(self) -> int:
        return self.kind.shape[0] if self.kind.has_file else int(self.transform([]).shape[1])

    @property
    def classes(self) -> list[str]:
        """The labels that it can give, in the order of `predict_proba`; none without a classifier."""
        return self.classifier.classes if self.classifier else []

    @property
    def quality(self) -> Account | None:
        """How the default classifier did on labels that its fit held out. Print it. It is not saved."""
        from textsmm.evaluation.account import own_account

        return own_account(self.classifier)

    @property
    def text_columns(self) -> list[str]:
        return [column for column in self.reading.text_columns if isinstance(column, str)]

    @property
    def settings(self) -> dict[str, Any]:
        """What it was fitted with, tuning's choices included, as `fit` and `params.yaml` take it."""
        settings = {"kind": name_of(type(self.kind)), **self.kind.settings.model_dump()}
        if self.classifier:
            settings |= {
                "classifier": self.classifier.name,
                "postprocess": self.classifier.settings["postprocess"],
            }
            settings |= {key: value for key, value in self.classifier.settings.items() if key == "seeds"}
        return settings

    @classmethod
    def fit(
        cls,
        texts: Any,
        labels: Iterable[Any] | None = None,
        *,
        vocabulary: VocabularyOptions | None = None,
        text_column: str | Sequence[str] = (),
        label_separator: str | None = None,
        **settings: Any,
    ) -> Self:
        """A new model of all the texts: its vocabulary, its vectors and, given labels, a classifier.

        `settings` are the keys of an entry of `params.yaml`, or an `estimator` such as `SMM(50)`, which is
        left as it is. Labels become strings. `None`, NaN and "" mark a document without one. A
        document may have a list of labels, and `seeds={class: [words]}` can stand in for labels.
        """
        recipe, texts = Recipe.of(**settings), as_pandas(texts)
        if labels is not None:
            check_order(texts)
        wanted = [text_column] if isinstance(text_column, str) else text_column
        if missing := [name for name in wanted if name not in list(getattr(texts, "columns", ()))]:
            raise InputError(f"the texts have no column {missing[0]!r}")
        texts, columns = as_texts(texts, wanted)
        seeded = settings["seeds"] if isinstance(settings.get("seeds"), Mapping) else recipe.seeds or ()
        names = read_labels([None] * len(texts) if labels is None else labels, label_separator, seeded)
        validation = bool(recipe.trials) or selection.has_choices(recipe)
        model = cls.fit_dataset(dataset_of(texts, names, columns, vocabulary, validation=validation), recipe)
        model.label_type = names.type
        return model

    @classmethod
    def fit_dataset(
        cls,
        dataset: Dataset,
        recipe: Any = None,
        *,
        runtime: Mapping[str, Any] | None = None,
        callback: Callback | None = None,
        on_trial: OnTrial | None = None,
        **settings: Any,
    ) -> Self:
        """Fit on the training documents of a prepared corpus, whose counts may stay on disk.

        Python, the commands and the pipeline all come here. Give a `Recipe`, or an estimator and `settings`
        as for `fit`. `runtime` says where an SMM runs, and `callback(iteration, objective)` follows it.
        """
        if not isinstance(recipe, Recipe):
            recipe = Recipe.of(**{"estimator": recipe, **settings})
        recipe = recipe.running(runtime or {})
        model = cls.fit_vectors(dataset, recipe, callback, on_trial)
        return model.fit_classifier(dataset, recipe).fit_clustering(dataset, recipe)

    @classmethod
    def fit_vectors(
        cls,
        dataset: Dataset,
        recipe: Recipe,
        callback: Callback | None = None,
        on_trial: OnTrial | None = None,
    ) -> Self:
        """The first half of a fit: tune, then fit the best settings on all of training."""
        recipe.check(dataset)
        tuning = tune(recipe, dataset, on_trial)
        kind = recipe.build(dataset, tuning.chosen)
        kind.fit(dataset.documents(dataset.train, labels=kind.supervised), callback)
        model = cls(kind, dataset.vocabulary, dataset.tokenizer, dataset.reading)
        model.tuning = tuning
        return model

    def fit_classifier(
        self,
        dataset: Dataset,
        recipe: Recipe | None = None,
        embedder: Embedder | None = None,
        *,
        validate: bool = False,
    ) -> Self:
        """The second half: the recipe's classifier, if two classes or more have training documents.

        Without a recipe, its own `settings` stand. An `embedder` may supply vectors that are at hand.
        `validate` asks for `validation_accuracy` even where there is no setting to choose by it.
        """
        recipe, embedder = recipe or Recipe.of(**self.settings), embedder or self.embedder(dataset)
        self.classifier, self.validation_accuracy = selection.fit_classifier(
            recipe, embedder, validate=validate
        )
        if self._revision != self.kind.revision:
            self._revision, self.topics = self.kind.revision, None
        return self

    def fit_clustering(self, dataset: Dataset, recipe: Recipe, embedder: Embedder | None = None) -> Self:
        """The training documents' topics, if the recipe asks. Like k-means, it makes one for each class."""
        if recipe.clustering != "topics":
            return self
        rows = sample_rows(np.flatnonzero(dataset.train), MAX_DOCUMENTS)
        n_classes = dataset.n_training_classes
        n_topics = recipe.n_clusters or (min(n_classes, MAX_TOPICS) if n_classes > 1 else None)
        features = (embedder or self.embedder(dataset)).features(rows)
        return self.fit_topics(features, n_topics, seed=recipe.settings["seed"])

    def fit_topics(self, documents: Input, n_topics: int | None = None, *, seed: int = 0) -> Self:
        """Find the documents' topics, and keep them in `topics`. By default it chooses how many."""
        if self.classifier:
            self._check_unchanged()
        embed = self.features if self.kind.has_file else None
        self.topics = learn_topics(self.features(documents), embed, n_topics, seed)
        self._revision = self.kind.revision
        return self

    def topic_vectors(self, documents: Input) -> Array:
        """The vectors that `topics` takes: those of the texts without the boilerplate that it found."""
        features, passages = self.features(documents), self._need_topics().boilerplate
        return np.asarray(without_boilerplate(features, self.features, passages).vectors)

    def assign_topics(self, documents: Input) -> Any:
        """A DataFrame of each document's topic, name, strength, outlier, second and third."""
        topics = self._need_topics()
        return topic_table(topics, topics.assign(self.topic_vectors(documents)), documents)

    def embedder(self, dataset: Dataset) -> Embedder:
        """Its view of a dataset, which is counted again if it was prepared with other words."""
        if (dataset.vocabulary, dataset.tokenizer) != (self.vocabulary, self.tokenizer):
            if dataset.texts is None:
                counts = align(dataset.counts[:], dataset.vocabulary, self.vocabulary)
            else:
                counts = self._vectorizer.transform(dataset.texts)
            dataset = replace(dataset, counts=counts, vocabulary=self.vocabulary, tokenizer=self.tokenizer)
        return Embedder(self.kind, dataset)

    def documents(self, documents: Input) -> Documents:
        """Any input as counts of the model's words, with its texts if it has any."""
        texts = tokens = None
        if isinstance(documents, Features):
            return documents.documents
        if isinstance(documents, Corpus) and documents.counts is not None:
            counts = align(documents.counts, documents.vocabulary or [], self.vocabulary)
        elif _are_counts(documents, len(self.vocabulary)):
            counts = documents if hasattr(documents, "select") else sparse.csr_matrix(documents)
        else:
            given = documents.texts or [] if isinstance(documents, Corpus) else documents
            texts = as_texts(given, self.text_columns)[0]
            if self.classifier and self.classifier.reads_texts and len(texts) <= MAX_DOCUMENTS:
                counts, tokens = self._vectorizer.transform_with_tokens(texts)
            else:
                counts = self._vectorizer.transform(texts)
        return Documents(counts, texts, None, self.vocabulary, self.tokenizer, tokens=tokens)

    def features(self, documents: Input) -> Features:
        """The documents embedded. The other methods take this too, and then do not embed them again."""
        if isinstance(documents, Features):
            return documents
        counted = self.documents(documents)
        return self.kind.features(counted) if len(counted) else self.kind.features(self._nothing())[:0]

    def counts(self, documents: Input) -> Matrix:
        """The documents' counts of the model's words. Other words are left out."""
        return self.documents(documents).counts

    def transform(self, documents: Input) -> Matrix:
        """Float32 vectors of shape (documents, n_components). No known word gives the zero vector."""
        if not self.kind.has_vectors:
            raise InputError("this kind of model classifies texts, and has no vectors")
        return self.features(documents).vectors

    def predict_proba(self, documents: Input) -> Array:
        """Probabilities of shape (documents, classes), or the classes' shares where there is no label."""
        classifier = self._need_classifier()
        return np.vstack([classifier.probabilities(part) for _, part in self.features(documents).parts()])

    def predict(self, documents: Input) -> list[Any]:
        """Each document's likeliest label, or `None` for one without a known word.

        A model that was fitted with lists of labels gives a list for each document.
        """
        return self.labels_of(self.predict_proba(documents))

    def labels_of(self, probabilities: Array, min_probability: float = 0.0) -> list[Any]:
        """What `predict` gives for each row of `predict_proba`, without labels below `min_probability`."""
        return self._need_classifier().labels_of(probabilities, min_probability)

    def known_share(self, documents: Input) -> Array:
        """The share of each document's words that the classifier has seen."""
        classifier = self._need_classifier()
        return np.concatenate([classifier.known(part) for _, part in self.features(documents).parts()])

    def explain(
        self, documents: Input, n_words: int = 5, *, probabilities: Array | None = None
    ) -> list[Scored]:
        """The words of each document that pull it hardest towards its label, with their shares of the pull.

        Pass the documents' `probabilities` if they are at hand.
        """
        classifier, features = self._need_classifier(), self.features(documents)
        chosen = classifier.decide(self.predict_proba(features) if probabilities is None else probabilities)
        found = []
        for rows, part in features.parts(self.n_components) if len(features) else ():
            pulls, terms = classifier.terms(part, chosen[rows], partial(self.kind.word_pulls, part.counts))
            found += _largest(pulls, terms, n_words)
        return [words if code >= 0 else [] for words, code in zip(found, chosen, strict=True)]

    def nearest_words(self, word: str, n_words: int = 10) -> Scored:
        """The words whose rows of T are most like that of `word`, with similarities of at most 1."""
        columns, terms = self._vectorizer.columns, self._vectorizer.tokenizer(word)
        column = columns.get(word, columns.get(terms[0] if len(terms) == 1 else word.casefold()))
        if column is None:
            raise InputError(f"{word!r} is not one of the model's {len(self.vocabulary):,} words")
        nearest, scores = self.kind.nearest_words(column, n_words)
        return [(self.vocabulary[i], score) for i, score in zip(nearest, scores.tolist(), strict=True)]

    def fingerprint(self) -> str:
        """Equal for two models that give texts the same vectors, whatever their classifiers."""
        facts, arrays = self.kind.get_state()
        described = [facts, self.tokenizer and self.tokenizer.model_dump(), self.vocabulary]
        digest = hashlib.sha256(json.dumps(described, sort_keys=True).encode())
        for name in sorted(arrays):
            digest.update(np.ascontiguousarray(arrays[name]).data)
        return digest.hexdigest()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file, whole or not at all."""
        if self.classifier or self.topics:
            self._check_unchanged()
        write_contents(Contents(*(getattr(self, part) for part in Contents._fields)), path)

    @cached_property
    def _vectorizer(self) -> Vectorizer:
        if self.tokenizer is None and are_numbered(self.vocabulary):
            raise InputError("this model was fitted on counts without a vocabulary, so it cannot read texts")
        lowercase = all(word == word.lower() for word in self.vocabulary) if self.tokenizer is None else True
        return Vectorizer(self.tokenizer or Tokenizer(lowercase=lowercase), self.vocabulary)

    def _nothing(self) -> Documents:
        """One empty document, which stands in for none: estimators refuse a matrix without rows."""
        counts = sparse.csr_matrix((1, len(self.vocabulary)), dtype=np.float32)
        return Documents(counts, [""], None, self.vocabulary, self.tokenizer)

    def _need_classifier(self) -> Classifier:
        if self.classifier is None:
            raise InputError("this model has no classifier: fit it on a corpus with two labels or more")
        self._check_unchanged()
        return self.classifier

    def _need_topics(self) -> TopicModel:
        if self.topics is None:
            raise InputError(
                "this model has no topics: give it some with fit_topics, `textsmm topics --save` or "
                "`clustering: topics`"
            )
        self._check_unchanged()
        return self.topics

    def _check_unchanged(self) -> None:
        if self.kind.revision != self._revision:
            raise InputError(
                "the estimator has been trained further, so its vectors no longer suit what was fitted on "
                "them: call fit_classifier, or make a new model with TextModel.fit"
            )


def _refuse_refit(*arguments: Any, **options: Any) -> NoReturn:
    raise InputError(
        "this model is fitted already, and TextModel.fit makes a new one. In scikit-learn use TextEmbedder "
        "or TextClassifier, or FrozenEstimator(TextEmbedder.load(path)) to keep a saved model as it is"
    )


def _are_counts(documents: Any, n_words: int) -> bool:
    """Whether this is a matrix of numbers. A table is one only with a number for each of the words."""
    if hasattr(documents, "select_dtypes"):
        return bool(documents.select_dtypes("number").shape[1] == documents.shape[1] == n_words)
    return getattr(documents, "ndim", 1) == 2 and np.dtype(getattr(documents, "dtype", object)).kind in "biuf"


def _largest(pulls: Matrix, terms: Sequence[str], n_terms: int) -> list[Scored]:
    """Each row's largest positive terms, with their shares of all its positive ones."""
    owners = np.repeat(np.arange(pulls.shape[0]), np.diff(pulls.indptr))
    kept = np.flatnonzero(pulls.data > 0)
    kept = kept[np.lexsort((-pulls.data[kept], owners[kept]))]
    owners, sizes, columns = owners[kept], pulls.data[kept], pulls.indices[kept]
    shares = sizes / np.bincount(owners, sizes)[owners]
    starts = np.searchsorted(owners, np.arange(pulls.shape[0] + 1)).tolist()
    return [
        [(terms[columns[at]], float(shares[at])) for at in range(start, min(end, start + n_terms))]
        for start, end in pairwise(starts)
    ]


def load(path: str | os.PathLike[str]) -> TextModel:
    """Open a model file. Nothing in it is run, and one that is cut, foreign or newer raises `InputError`."""
    contents = read_contents(path)
    model = TextModel(contents.kind, contents.vocabulary)
    vars(model).update(contents._asdict())
    return model
