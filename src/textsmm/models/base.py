"""What every model kind offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from textsmm import corpus
from textsmm.errors import InputError, option
from textsmm.memory import require_memory
from textsmm.models.settings import Settings

if TYPE_CHECKING:
    from textsmm.classifiers import Features

Array: TypeAlias = NDArray[Any]
Documents: TypeAlias = "corpus.Documents"  # by name, so that reading settings does not wait for SciPy
Sparse: TypeAlias = Any  # a SciPy CSR matrix; SciPy ships no types
Callback: TypeAlias = Callable[[int, float], object]
# A fitted model as JSON and arrays.
State: TypeAlias = tuple[dict[str, Any], dict[str, Array]]

_EXTRA_MODULES = {
    "fasttext": ("fasttext",),
    "lstm": ("jax", "optax"),
    "pretrained": ("huggingface_hub", "onnxruntime", "tokenizers"),
    "tomotopy": ("tomotopy",),
}


SettingsT = TypeVar("SettingsT", bound=Settings)


class Model(ABC, Generic[SettingsT]):
    """A model kind, which docs/adding-a-model.md shows how to write.

    Optional methods return None where the kind has no such thing, or raise an error if a user asked for it.
    """

    settings_class: type[SettingsT]
    supervised: ClassVar[bool] = False
    pretrained: ClassVar[bool] = False
    needs_texts: ClassVar[bool] = False
    has_vectors: ClassVar[bool] = True
    nonnegative: ClassVar[bool] = False
    predicts_words: ClassVar[bool] = False
    has_variances: ClassVar[bool] = False
    #: Its vectors are a CSR matrix with a column for each word that it keeps.
    sparse: ClassVar[bool] = False
    #: It is an SMM, whose axes are arbitrary and are not shown as topics.
    subspace: ClassVar[bool] = False
    #: It has `shape`, `get_state`, `from_state` and `word_pulls`, and so a model file.
    has_file: ClassVar[bool] = False
    #: The default classifier of the vectors, or "own" for `predict`.
    classifier: ClassVar[str] = "gaussian"
    #: The default tuning budget: each trial overrides some settings.
    trials: ClassVar[tuple[dict[str, Any], ...]] = ({},)
    #: The most training documents that a trial should use; None for all.
    tuning_documents: ClassVar[int | None] = None
    #: The optional dependency group that the kind needs.
    extra: ClassVar[str | None] = None
    #: The scikit-learn estimator of an SMM kind.
    estimator: Any = None

    def __init__(self, runtime: Mapping[str, Any] | None = None, **settings: Any) -> None:
        """`runtime` holds SMM's options that change no result: cluster, checkpoint, n_jobs, verbose."""
        self.runtime = dict(runtime or {})
        self.settings = self.settings_class(**settings)

    @classmethod
    def require_extra(cls) -> None:
        """Refuse a kind whose libraries are not installed, without importing them."""
        if cls.extra and not all(find_spec(module) for module in _EXTRA_MODULES[cls.extra]):
            raise InputError(
                f"{cls.__name__} needs the {cls.extra} extra: "
                f'run `pip install ".[{cls.extra}]"` in a clone of textsmm'
            )

    def fit(self, documents: Documents, callback: Callback | None = None) -> Self:
        """Train afresh. Kinds that have a training curve call `callback(iteration, objective)`."""
        self.require_extra()
        if self.supervised:
            self._class_sizes(self._labels(documents))
        n_documents, n_words = documents.counts.shape
        require_memory(
            self._memory_needed(n_documents, n_words),
            f"{type(self).__name__} on {n_documents:,} documents and {n_words:,} words",
            f"lower {option('n_components')} or {option('max_words')}",
        )
        started, paused = perf_counter(), 0.0

        def follow(iteration: int, objective: float) -> None:
            """The caller's own work does not count as fitting."""
            nonlocal paused
            if callback:
                called = perf_counter()
                callback(iteration, objective)
                paused += perf_counter() - called

        self._fit(documents, follow)
        self.fit_seconds = perf_counter() - started - paused
        return self

    def pretrained_files(self) -> list[Path]:
        """The files that the model starts from. The pipeline trains it again when one changes."""
        return []

    def run_with(self, **runtime: Any) -> None:
        """Change where and how the model works from now on."""
        self.runtime |= runtime

    def unfitted(self) -> Self:
        """A model with the same settings, and without the checkpoint of this one."""
        return type(self)(self.runtime | {"checkpoint": None}, **dict(self.settings))

    @abstractmethod
    def _fit(self, documents: Documents, callback: Callback) -> None: ...

    @abstractmethod
    def transform(self, documents: Documents) -> Array | Sparse:
        """One float32 row for each document, zero for an empty one. Labels are never read."""

    def features(self, documents: Documents) -> Features:
        """All that a classifier may want to know of the documents."""
        from textsmm.classifiers import Features

        vectors = self.transform(documents) if self.has_vectors else None
        return Features(documents, vectors, predictions=self.predict(documents))

    def predict(self, documents: Documents) -> Array | None:
        """The class code of each document, by the model's own rule."""
        return None

    def cluster(self, documents: Documents) -> Array | None:
        """The cluster of each document, by the model's own rule."""
        return None

    def variances(self, documents: Documents) -> Array | None:
        """The posterior variance of each entry of `transform`."""
        return None

    @property
    def prior_precision(self) -> float:
        """That of the prior under which `variances` are a posterior's."""
        return 1.0

    def word_weights(self) -> Array | None:
        """The weight of each word in each component, (K, V)."""
        return None

    def perplexity(self, documents: Documents) -> float | None:
        """The perplexity of the texts, word by word in order."""
        return None

    def predict_words(self, counts: Sparse) -> Array:
        """The probabilities of a further word in each document, (D, V), if the kind `predicts_words`."""
        raise InputError(f"{type(self).__name__} gives no word probabilities")

    def word_pulls(self, counts: Sparse, directions: Array) -> Sparse:
        """How far each word moves its document's vector along that document's direction, (D, V)."""
        raise InputError(f"{type(self).__name__} cannot say which words moved a vector")

    def nearest_words(self, column: int, n_words: int) -> tuple[Array, Array]:
        raise InputError(f"{type(self).__name__} has no vectors of words: use an SMM")

    @property
    def shape(self) -> tuple[int, int]:
        """The length of a vector, and the number of words."""
        raise InputError(f"{type(self).__name__} does not state its size")

    @property
    def revision(self) -> int:
        """Changes when a user trains the fitted `estimator` further."""
        return 0

    def get_state(self) -> State:
        raise InputError(f"{type(self).__name__} has no model file: choose an SMM kind, lsa or tfidf")

    @classmethod
    def from_state(cls, facts: dict[str, Any], arrays: dict[str, Array]) -> Self:
        """The model that `get_state` described. Raises `ValueError` or `KeyError` for any other."""
        raise ValueError(f"{cls.__name__} has no model file")

    def _memory_needed(self, n_documents: int, n_words: int) -> float:
        """The bytes that a fit needs: by default, a few float32 copies of both factors."""
        size: int = getattr(self.settings, "n_components", 0)
        return 24 * size * (n_documents + n_words)

    def _texts(self, documents: Documents) -> Sequence[str]:
        if documents.texts is None:
            raise InputError(f"{type(self).__name__} needs texts, and this corpus has only counts")
        return documents.texts

    @staticmethod
    def _labels(documents: Documents) -> Array:
        return np.full(len(documents), -1) if documents.labels is None else np.asarray(documents.labels)

    def _class_sizes(self, labels: Array) -> tuple[Array, Array]:
        """The class codes that occur, and how often."""
        classes, sizes = np.unique(labels[labels >= 0], return_counts=True)
        if len(classes) < 2:
            raise InputError(f"{type(self).__name__} needs labelled documents of at least two classes")
        return classes, sizes
