"""scikit-learn estimators of raw texts, thin over `TextModel.fit`."""

import os
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from textsmm.corpus import VocabularyOptions
from textsmm.errors import InputError
from textsmm.models.recipe import Recipe
from textsmm.models.smm import as_seed
from textsmm.smm.options import plain
from textsmm.textmodel.inputs import as_pandas, as_texts, check_order, flat_labels, holds_numbers, read_labels
from textsmm.textmodel.model import TextModel, load
from textsmm.vectors import Array, Matrix, dense

_PARSERS: dict[str, Any] = {"str": str, "int": int, "float": float, "bool": "True".__eq__}


class _TextEstimator(BaseEstimator):
    """What both estimators share. `TextEmbedder` describes the parameters."""

    def __init__(
        self,
        n_components: int | None = None,
        *,
        kind: str | None = None,
        estimator: Any = None,
        vocabulary: VocabularyOptions | None = None,
        text_column: str | list[str] | None = None,
        classifier: str | None = None,
        postprocess: str | None = None,
        seeds: dict[Any, list[str]] | str | None = None,
        tune: bool | dict[str, list[Any]] | None = None,
        settings: dict[str, Any] | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components, self.kind, self.estimator = n_components, kind, estimator
        self.vocabulary, self.text_column = vocabulary, text_column
        self.classifier, self.postprocess, self.tune = classifier, postprocess, tune
        self.seeds, self.settings, self.random_state, self.n_jobs = seeds, settings, random_state, n_jobs

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file, which `textsmm.load` and the commands open too."""
        check_is_fitted(self)
        self.model_.save(path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """A fitted estimator from any model file."""
        model = load(path)
        estimator = cls(text_column=model.text_columns or None, settings=model.settings)
        estimator._adopt(model)
        return estimator

    def _recipe_settings(self) -> dict[str, Any]:
        names = ("n_components", "kind", "estimator", "classifier", "postprocess", "seeds", "tune", "n_jobs")
        given = {name: value for name in names if (value := getattr(self, name)) is not None}
        if self.random_state is not None:
            given["seed"] = as_seed(self.random_state)
        return (self.settings or {}) | given

    def _fit(self, X: Any, y: Any) -> None:
        table = _as_table(X := as_pandas(X))
        if self.text_column is None or getattr(X, "ndim", 1) == 1:  # A list has no columns to choose from.
            columns = _text_columns(table, y)
        else:
            columns = list(map(str, np.atleast_1d(self.text_column)))
        settings = self._recipe_settings()
        self._adopt(TextModel.fit(table, y, vocabulary=self.vocabulary, text_column=columns, **settings))

    def _adopt(self, model: TextModel) -> None:
        self.model_ = model

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = tags.input_tags.allow_nan = True
        return tags


class TextEmbedder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _TextEstimator):
    """Raw texts to vectors.

    Texts come in a list, a Series or a table, and a missing one is empty. Only a supervised kind and `tune`
    read the labels. A parameter that is None keeps the default of `TextModel.fit`.

    Parameters
    ----------
    n_components, kind, classifier, postprocess, seeds, tune
        As in an entry of `params.yaml`.
    estimator : SMM, BayesianSMM or SupervisedSMM
        Gives the kind and its settings, and is left as it is.
    vocabulary : VocabularyOptions
    text_column : str or list of str
        The columns of a table to join; by default, all.
    settings : dict
        Any other keys of an entry.
    random_state : int or RandomState
    n_jobs : int
        Threads for an SMM.

    Attributes
    ----------
    model_ : TextModel

    Examples
    --------
    >>> TextEmbedder(2).fit_transform(["cats purr", "cats nap", None, "stocks nap"]).shape
    (4, 2)
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        recipe = Recipe.of(**self._recipe_settings())
        self._fit(X, y if recipe.model_class.supervised or recipe.trials else None)
        return self

    @property
    def _n_features_out(self) -> int:
        return self.model_.n_components

    def transform(self, X: Any) -> Matrix:
        check_is_fitted(self)
        return self.model_.transform(_as_table(X))


class TextClassifier(ClassifierMixin, _TextEstimator):
    """Raw texts to labels of the type that it was given. The parameters are `TextEmbedder`'s.

    `None`, NaN and "" mark a text without a label. A text without a known word gets the commonest class.
    Given a list of labels for each text, it predicts lists, and given scikit-learn's matrix of 0 and 1, such
    a matrix. Given `seeds`, it needs no labels.

    Attributes
    ----------
    model_ : TextModel
    classes_ : ndarray of shape (classes,)

    Examples
    --------
    >>> texts = ["cats purr", "cats nap and purr", "stocks fell", "stocks and bonds fell"]
    >>> TextClassifier().fit(texts, [7, 7, 10, 10]).predict(["my cats"]).tolist()
    [7]
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        given = self._recipe_settings()
        if y is None and given.get("seeds") is None:
            raise InputError("TextClassifier requires y to be passed, but the target y is None")
        listed = _indicated(y)
        labels = None if y is None else flat_labels(y if listed is None else listed)
        self._fit(X, labels)
        values = {} if labels is None else read_labels(labels, given.get("label_separator")).values
        if listed is not None:
            self._as_matrix, values = True, {str(column): column for column in range(y.shape[1])}
        self._name_classes(values)
        return self

    def predict_proba(self, X: Any) -> Array:
        """Of shape (texts, classes), in the order of `classes_`."""
        check_is_fitted(self)
        found = self.model_.predict_proba(_as_table(X))
        probabilities = np.zeros((len(found), len(self.classes_)))
        probabilities[:, self._places] = found
        return probabilities

    def predict(self, X: Any) -> Any:
        probabilities = self.predict_proba(X)
        if not self._multilabel:
            return self.classes_[probabilities.argmax(axis=1)]
        if self._as_matrix and self.model_.classifier:
            matrix = np.zeros(probabilities.shape, int)
            matrix[:, self._places] = self.model_.classifier.chosen(probabilities[:, self._places])
            return matrix
        values = dict(zip(self.model_.classes, self.classes_[self._places].tolist(), strict=True))
        return [
            [values[name] for name in names]
            for names in self.model_.labels_of(probabilities[:, self._places])
        ]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy or, with several labels for a text, micro F1."""
        check_is_fitted(self)
        if not self._multilabel:
            return float(super().score(X, y, sample_weight))
        truth = read_labels(_indicated(y) or y, self._recipe_settings().get("label_separator")).sets
        pairs = zip(truth, self.model_.predict(_as_table(X)), strict=True)
        tallies = [(2 * len({*true} & {*given}), len(true) + len(given)) for true, given in pairs]
        hits, mentions = np.average(tallies, axis=0, weights=sample_weight)
        return float(hits / mentions) if mentions else 0.0

    @property
    def _multilabel(self) -> bool:
        return bool(self.model_.classifier and self.model_.classifier.multilabel)

    def _adopt(self, model: TextModel) -> None:
        if not model.classes:
            raise InputError("a classifier needs texts of two classes or more, with words that they share")
        super()._adopt(model)
        self._as_matrix = False
        self._name_classes({})

    def _name_classes(self, values: dict[Any, Any]) -> None:
        """Sort the labels as scikit-learn does: by value, where the model sorts them by name."""
        as_text, parse = self.model_.label_type == "str", _PARSERS[self.model_.label_type]
        values = {name: parse(name) for name in self.model_.classes} | values
        names = sorted(values, key=str if as_text else values.__getitem__)
        self.classes_ = np.array([plain(values[name]) for name in names], object if as_text else None)
        places = {name: place for place, name in enumerate(names)}
        self._places = [places[name] for name in self.model_.classes]


def _indicated(y: Any) -> list[list[int]] | None:
    """Each row's columns with a 1, if `y` is a matrix of 0 and 1 with several columns."""
    if getattr(y, "ndim", 1) != 2 or y.shape[1] < 2 or set(pd.unique((matrix := dense(y)).ravel())) != {0, 1}:
        return None
    return [np.flatnonzero(row).tolist() for row in matrix]


def _as_table(X: Any) -> Any:
    """Several columns get strings as names, by which the model remembers them."""
    check_order(X := as_pandas(X))
    if issparse(X) or (getattr(X, "ndim", 1) == 1 and not isinstance(X, pd.Series)):
        X = pd.Series(as_texts(X)[0], dtype=object)
    table = pd.DataFrame(X, columns=getattr(X, "columns", None))
    return table if table.shape[1] == 1 else table.rename(columns=str)


def _text_columns(table: Any, y: Any) -> list[Any]:
    """All of them, unless one holds numbers or, among several, is the labels themselves."""
    for name, column in table.items():
        if holds_numbers(column.to_frame()) or (
            y is not None and table.shape[1] > 1 and np.array_equal(flat_labels(column), flat_labels(y))
        ):
            raise InputError(
                f"the column {name!r} holds numbers or the labels: name the texts in text_column"
            )
    return list(table.columns)
