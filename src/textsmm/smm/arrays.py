"""The array types that the model works on."""

from math import prod
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[Any]
Indices = NDArray[np.integer[Any]]

BLOCK_SIZE = 256


class Counts(Protocol):
    """A documents × words matrix that gives chosen rows as CSR: SciPy's own, or one on disk."""

    @property
    def shape(self) -> tuple[int, int]: ...

    def __getitem__(self, rows: Any) -> Any: ...


def slices(length: int, size: int = BLOCK_SIZE) -> list[slice]:
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def row_dots(left: Floats, right: Floats) -> Floats:
    dots: Floats = np.einsum("dk,dk->d", left, right)
    return dots


def aligned_zeros(*shape: int) -> Floats:
    """Float32 zeros that start on a cache line, which makes small matrix products a third faster."""
    size = prod(shape)
    spare = np.zeros(size + 16, np.float32)
    return spare[-spare.ctypes.data % 64 // 4 :][:size].reshape(shape)
