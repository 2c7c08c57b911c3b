"""Opening a kept index if it is whole and up to date, and building it if not."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from textsmm.corpus.arrays import DiskStore, RaggedWriter
from textsmm.errors import InputError
from textsmm.indexing.documents import DocumentWriter
from textsmm.indexing.file import SUFFIX, may_replace, read_index, restamp, write_index
from textsmm.indexing.inputs import Inputs, texts_of
from textsmm.search.cells import write_cells
from textsmm.vectors import Array


def open_arrays(inputs: Inputs, path: Path | None) -> tuple[dict[str, Array], bool]:
    """The index's arrays, and whether they had to be built. Without a `path` they are not kept."""
    if path is None:
        with DiskStore() as store:
            _build(inputs, store)
            return _arrays(store), True
    _check(inputs, path)
    kept, stats = read_index(path), inputs.stat_hash()
    if kept and stats and kept.stamp == _stamp(stats, kept.key):
        return kept.arrays, False
    key = inputs.content_hash()
    if kept and kept.key == key:
        restamp(path, _stamp(stats, key))
        return kept.arrays, False
    path.parent.mkdir(parents=True, exist_ok=True)
    with DiskStore(path.parent) as store:
        _build(inputs, store)
        if not (stats and stats == inputs.stat_hash()) and inputs.content_hash() != key:
            raise InputError("the corpus changed while it was being indexed: try again")
        _check(inputs, path)
        write_index(path, store, key, _stamp(stats, key))
        # The scratch files stand in if another process has already replaced the index.
        written = read_index(path)
        return written.arrays if written and written.key == key else _arrays(store), True


def _check(inputs: Inputs, path: Path) -> None:
    if inputs.is_piped:
        raise InputError("standard input cannot be read again, so it keeps no index: save it to a file")
    if path.suffix != SUFFIX:
        raise InputError(f"the name of the index {path} must end in {SUFFIX}")
    if not may_replace(path):
        raise InputError(f"{path} exists and is not a textsmm index: choose another name")


def _stamp(stats: bytes | None, key: str) -> bytes:
    """With the key in it, a stamp cannot vouch for an index that another process has just put there."""
    return hashlib.sha256(stats + key.encode()).digest() if stats else bytes(32)


def _build(inputs: Inputs, store: DiskStore) -> None:
    from textsmm.search.building import build

    model, writer = inputs.model, DocumentWriter(store)
    RaggedWriter(store, "model").append_texts([inputs.fingerprint])

    def documents() -> Iterator[tuple[list[str], Array]]:
        for batch in inputs.batches():
            writer.append(batch, found := texts_of(batch))
            yield found, model.transform(batch)

    build(store, documents(), model.transform, model.vocabulary)
    write_cells(store)


def _arrays(store: DiskStore) -> dict[str, Array]:
    return {name: store[name] for name in store.files}
