"""What every model kind offers to the pipeline."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from textsmm.errors import InputError
from textsmm.memory import require_memory
from textsmm.models.settings import Settings

if TYPE_CHECKING:
    from textsmm.corpus import Documents

Array: TypeAlias = NDArray[Any]
Sparse: TypeAlias = Any  # a SciPy CSR matrix; SciPy ships no types
Callback: TypeAlias = Callable[[int, float], None]

_EXTRA_MODULES = {"tomotopy": ("tomotopy",), "pretrained": ("huggingface_hub", "onnxruntime", "tokenizers")}


SettingsT = TypeVar("SettingsT", bound=Settings)


class Model(ABC, Generic[SettingsT]):
    """A model kind. The optional methods return None where the kind has no such thing."""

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
    #: It can go into a model file.
    has_file: ClassVar[bool] = False
    #: The default classifier of the vectors, or "own" for `predict`.
    classifier: ClassVar[str] = "gaussian"
    #: The default tuning budget: each trial overrides some settings.
    trials: ClassVar[tuple[dict[str, Any], ...]] = ({},)
    #: The most training documents that a trial should use; None for all.
    tuning_documents: ClassVar[int | None] = None
    #: The optional dependency group that the kind needs.
    extra: ClassVar[str | None] = None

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
            "lower n_components or vocabulary.max_words",
        )
        self._fit(documents, callback or (lambda iteration, objective: None))
        return self

    @abstractmethod
    def _fit(self, documents: Documents, callback: Callback) -> None: ...

    @abstractmethod
    def transform(self, documents: Documents) -> Array | Sparse:
        """One float32 row for each document, zero for an empty one. Labels are never read."""

    def predict(self, documents: Documents) -> Array | None:
        """The class code of each document, by the model's own rule."""
        return None

    def cluster(self, documents: Documents) -> Array | None:
        """The cluster of each document, by the model's own rule."""
        return None

    def variances(self, documents: Documents) -> Array | None:
        """The posterior variance of each entry of `transform`."""
        return None

    def word_weights(self) -> Array | None:
        """The weight of each word in each component, (K, V)."""
        return None

    def perplexity(self, documents: Documents) -> float | None:
        """The perplexity of the texts, word by word in order."""
        return None

    def predict_words(self, counts: Sparse) -> Array:
        """The probabilities of a further word in each document, (D, V), if the kind `predicts_words`."""
        raise InputError(f"{type(self).__name__} gives no word probabilities")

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
