"""`TextModel`: fitting, saving and loading. What a fitted one does is in the classes that it is made of."""

import os
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from typing import Any, NoReturn, Self

import numpy as np

from textsmm.corpus import Dataset, Reading, Tokenizer, VocabularyOptions
from textsmm.errors import InputError
from textsmm.evaluation import selection
from textsmm.evaluation.embedder import Embedder
from textsmm.evaluation.tuning import OnTrial, Tuning, tune
from textsmm.models import name_of
from textsmm.models.base import Callback, Model
from textsmm.models.recipe import Recipe
from textsmm.models.smm import wrap
from textsmm.textmodel.contents import Contents, check_vocabulary, read_contents, write_contents
from textsmm.textmodel.inputs import LabelType, as_pandas, as_texts, check_order, dataset_of, read_labels
from textsmm.textmodel.labelling import Labelling
from textsmm.textmodel.topics import Clustering
from textsmm.topics.model import MAX_TOPICS
from textsmm.vectors import MAX_DOCUMENTS, sample_rows


class TextModel(Labelling, Clustering):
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
        vocabulary = list(vocabulary)
        if not isinstance(estimator, Model):
            check_vocabulary(estimator := wrap(deepcopy(estimator)), vocabulary)
        super().__init__(estimator, vocabulary, tokenizer, reading or Reading())
        self.label_type: LabelType = "str"
        # What the fit found, which is not saved.
        self.tuning = Tuning()
        self.validation_accuracy: float | None = None
        # A `Pipeline` would call `fit`, drop the new model that it returns, and go on with this one.
        self.fit = _refuse_refit  # type: ignore[method-assign]

    def __repr__(self) -> str:
        sizes = f"{len(self.vocabulary):,} words, {len(self.classes)} classes"
        return f"<TextModel: {name_of(type(self.kind))}, {sizes}>"

    @property
    def settings(self) -> dict[str, Any]:
        """What it was fitted with, tuning's choices included, as `fit` and `params.yaml` take it."""
        settings = {"kind": name_of(type(self.kind)), **self.kind.settings.model_dump()}
        if self.classifier:
            settings |= {
                "classifier": self.classifier.settings.get("instead_of", self.classifier.name),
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

        Parameters
        ----------
        texts : list, Series or table of str
        labels : iterable, optional
            A label, or a list of labels, for each text. They become strings. `None`, NaN and "" mark a
            text without one.
        vocabulary : VocabularyOptions, optional
            What a word is, and which words are kept.
        text_column : str or sequence of str, optional
            The columns of a table to join. A table of one column needs none.
        label_separator : str, optional
            What parts several labels in one string.
        **settings
            The keys of an entry of `params.yaml`, or an `estimator` such as `SMM(50)`, which is left as it
            is. `seeds={class: [words]}` can stand in for labels.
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
        validation = selection.needs_validation(recipe)
        model = cls.fit_dataset(dataset_of(texts, names, columns, vocabulary, validation=validation), recipe)
        model.label_type = names.type
        model.reading = model.reading.model_copy(update={"label_separator": label_separator})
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

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file, whole or not at all."""
        if self.classifier or self.topics:
            self._check_unchanged()
        write_contents(Contents(*(getattr(self, part) for part in Contents._fields)), path)


def _refuse_refit(*arguments: Any, **options: Any) -> NoReturn:
    raise InputError(
        "this model is fitted already, and TextModel.fit makes a new one. In scikit-learn use TextEmbedder "
        "or TextClassifier, or FrozenEstimator(TextEmbedder.load(path)) to keep a saved model as it is"
    )


def load(path: str | os.PathLike[str]) -> TextModel:
    """Open a model file. Nothing in it is run, and one that is cut, foreign or newer raises `InputError`."""
    contents = read_contents(path)
    model = TextModel(contents.kind, contents.vocabulary)
    vars(model).update(contents._asdict())
    return model
