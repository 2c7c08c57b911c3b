"""The ids, texts and kept columns of a corpus, stored so that a few can be shown without reading it."""

import json
from collections.abc import Sequence

import numpy as np

from textsmm.corpus import Corpus
from textsmm.corpus.arrays import Arrays, Ragged, RaggedWriter, Store
from textsmm.errors import InputError

_PARTS = ("ids", "texts", "columns")


class DocumentWriter:
    def __init__(self, store: Store) -> None:
        self._ids, self._texts, self._cells = (RaggedWriter(store, name) for name in _PARTS)

    def append(self, batch: Corpus, texts: Sequence[str]) -> None:
        self._ids.append_texts(batch.ids)
        self._texts.append_texts(texts)
        rows = ({name: cells[row] for name, cells in batch.columns.items()} for row in range(len(batch)))
        self._cells.append_texts(json.dumps(row) if row else "" for row in rows)


class StoredDocuments:
    def __init__(self, store: Arrays) -> None:
        self.ids, self.texts, self._cells = (Ragged(store, name) for name in _PARTS)

    def cells(self, row: int) -> dict[str, str]:
        return dict(json.loads(cells)) if (cells := self._cells.text(row)) else {}

    def row_of(self, name: str) -> int:
        """That of the one document with this id."""
        wanted, offsets = name.encode(errors="replace"), self.ids.offsets
        rows = np.flatnonzero(np.diff(offsets) == len(wanted))
        for place, byte in enumerate(wanted):
            rows = rows[self.ids.values[offsets[rows] + place] == byte]
        if len(rows) != 1:
            have = f"{len(rows)} documents have" if len(rows) else "no document has"
            raise InputError(f"{have} the id {name!r:.80}; the first id is {self.ids.text(0)!r:.80}")
        return int(rows[0])
