"""An inverted file (IVF): each document is filed under its nearest centre, so that a search needs no scan."""

import numpy as np

from textsmm.corpus.arrays import Arrays, Ragged, RaggedWriter, Store
from textsmm.search.defaults import CELL_DOCUMENTS, CELLS
from textsmm.vectors import Array, blocks, sample_rows


def write_cells(store: Store) -> None:
    """The centres are documents drawn at random, so a dense region gets many."""
    vectors = store["vectors"]
    centres = vectors[sample_rows(len(vectors), CELLS)]
    nearest = np.concatenate([(vectors[rows] @ centres.T).argmax(1) for rows in blocks(len(vectors), CELLS)])
    store.append("centres", centres)
    sizes = np.bincount(nearest, minlength=len(centres))
    RaggedWriter(store, "cells").append(np.argsort(nearest, kind="stable").astype(np.int32), sizes)


class Cells:
    def __init__(self, store: Arrays) -> None:
        self.centres, self.members = store["centres"], Ragged(store, "cells")

    def near(self, target: Array, n: int) -> Array:
        """The documents of the nearest cells: at least `n` of them, and enough to choose from."""
        order = np.argsort(-(self.centres @ target))
        enough = np.cumsum(np.diff(self.members.offsets)[order]).searchsorted(max(CELL_DOCUMENTS, n))
        return self.members.gather(order[: enough + 1])[0]
