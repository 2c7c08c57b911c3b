"""The explorer as one HTML page that needs no other file and no network."""

import html
import os
from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path

import numpy as np

from textsmm.errors import InputError
from textsmm.explorer.contents import Collection, gather
from textsmm.files import atomic_path
from textsmm.report.rendering import environment, render
from textsmm.topics import TopicModel

# Read from Bokeh's wheel as files: its Python side is not used, and is slow to import.
BOKEH_SCRIPTS = ("bokeh", "bokeh-gl", "bokeh-api")


@dataclass(frozen=True, repr=False)
class Explorer:
    """A page on which to browse a corpus by its topics. It contains the documents' text.

    `textsmm.explore` makes one, and a notebook shows it inline.

    Attributes
    ----------
    html : str
        The whole page.
    topics : TopicModel
    columns : list of str
        The names of the columns that it shows.
    notes : list of str
        What it leaves out.
    """

    html: str
    topics: TopicModel
    columns: list[str]
    notes: list[str]

    def __repr__(self) -> str:
        return f"<Explorer: {len(self.topics)} topics, {len(self.html) / 1e6:.1f} MB>"

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 680px; border: 1px solid #8884; border-radius: 8px"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page, whole or not at all."""
        with atomic_path(path) as draft:
            draft.write_bytes(self.html.encode(errors="replace"))


def make_explorer(collection: Collection, topics: TopicModel, title: str, seed: int = 0) -> Explorer:
    assigned = topics.assign(collection.vectors)
    if not assigned.topic.any():
        raise InputError("no document has a word that the model knows")
    contents, size = gather(collection, topics, assigned, seed), len(assigned.topic)
    sampling = []
    if size < collection.sample_of:
        sampling.append(f"They are a random sample of {collection.sample_of:,}.")
    if contents.n_shown < size:
        sampling.append(f"The map, the lists and search use a random sample of {contents.n_shown:,}.")
    folder = Path(str(distribution("bokeh").locate_file("bokeh/server/static/js")))
    page = render(
        environment("textsmm.explorer"),
        "explorer",
        [(folder / f"{name}.min.js").read_text(encoding="utf-8") for name in BOKEH_SCRIPTS],
        title=title,
        data=contents.data,
        n_documents=size,
        n_topics=np.count_nonzero(np.unique(assigned.topic)),
        sampling=sampling,
        notes=contents.notes,
    )
    return Explorer(page, topics, contents.columns, sampling + contents.notes)
