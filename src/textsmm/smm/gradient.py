"""Parts of a gradient in T, each kept as a product. Written out, a shard's would be five times the size."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textsmm.smm import kernels
from textsmm.smm.arrays import Floats
from textsmm.smm.kernels import Rows


class Product(NamedTuple):
    """The words × K matrix `weights @ terms`, multiplied entry by entry with T if `times_basis`."""

    weights: Rows
    terms: Floats
    times_basis: bool = False

    @classmethod
    def of_matrix(cls, matrix: Floats) -> "Product":
        places = np.arange(len(matrix) + 1, dtype=np.int32)
        return cls(Rows(places, places[:-1], np.ones(len(matrix), np.float32)), matrix)


def summed(products: Sequence[Product], basis: Floats, words: slice = slice(None)) -> Floats:
    """These words' rows of the products' sum."""
    rows, total = np.arange(*words.indices(len(basis))), np.zeros(basis[words].shape, np.float32)
    for times_basis in (True, False):
        alike = [product for product in products if product.times_basis == times_basis]
        for product in alike:
            kernels.sparse_gather(rows, product.weights, product.terms, total)
        if alike and times_basis:
            total *= basis[words]
    return total
