"""Small files that change when a stage's corpus, code or settings do.

DVC watches these instead of the files themselves, which may lie anywhere: the corpus is the user's, and
the package may be installed. They hold no path, so a project can be moved and `dvc.lock` shared.
"""

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

from textsmm.corpus import source_fingerprint
from textsmm.corpus.judgements import judgement_files
from textsmm.errors import InputError
from textsmm.workflow.layout import Layout
from textsmm.workflow.params import Entry, Params, digest

PACKAGE = Path(__file__).resolve().parents[1]

_RESULTS = ("vectors.py", "classifiers", "evaluation", "workflow/outputs.py")
_SEARCH = ("search", "indexing/duplicates.py", "evaluation/searching.py", "workflow/searching.py")
_COMMON = ("corpus", "files.py", "workflow/stages.py", *_SEARCH)
_TRAIN = (*_COMMON, *_RESULTS, "models", "textmodel", "workflow/training.py", "workflow/stored.py")
_RIVALS = ("baselines", "smm/kernels/simd.py", "smm/weighting.py")
_SCORE = (*_TRAIN, "topics", "export.py", "smm/kernels/simd.py", "smm/weighting.py")
_REPORT = (*_SCORE, "report", "explorer", "workflow/exploring.py", "workflow/params.py")


@cache
def _code(part: Path) -> str:
    files = [part] if part.is_file() else sorted(part.rglob("[!.]*.*"))
    sources = [file for file in files if file.suffix in (".py", ".html", ".css", ".js", ".md", ".j2")]
    return digest([file.read_text(encoding="utf-8") for file in sources])[:16]


def _stamp(*parts: str, **facts: Any) -> dict[str, Any]:
    return facts | {part: _code(PACKAGE / part) for part in parts}


def _training_code(entry: Entry) -> tuple[str, ...]:
    return (*_TRAIN, *(("smm",) if entry.recipe.model_class.subspace else _RIVALS))


def _pretrained(entry: Entry) -> dict[str, Any]:
    """A hash of each file that the entry or one of its trials starts from."""
    recipe, hashes = entry.recipe, []
    files = (file for trial in recipe.trials or [{}] for file in recipe.pretrained_files(trial))
    for file in dict.fromkeys(files):
        if not file.is_file():
            raise InputError(f"{entry.name} starts from {file}, and there is no such file")
        with file.open("rb") as stream:
            hashes.append(hashlib.file_digest(stream, "sha256").hexdigest())
    return {"pretrained_files": hashes} if hashes else {}


def write_fingerprints(params: Params, folder: Path) -> None:
    corpus = source_fingerprint(params.corpus)
    if judged := judgement_files(params.corpus):
        corpus += digest(
            {name: hashlib.sha256(path.read_bytes()).hexdigest() for name, path in judged.items()}
        )
    stamps = {
        "corpus": {"files": corpus},
        # The params may only name the file of stop words.
        "preprocess": _stamp(*_COMMON, files=corpus, stop_words=digest(params.vocabulary.stop_words)),
        # Seeds may lie in a file, which DVC does not see.
        "score": _stamp(
            *_SCORE, seeds={key: e.recipe.seeds for key, e in params.models.items() if e.recipe.seeds}
        ),
        "report": _stamp(*_REPORT, **params.report.model_dump()),
    }
    for key, entry in params.models.items():
        stamps[f"train/{key}"] = _stamp(
            *_training_code(entry), **entry.recipe.training_params(), **_pretrained(entry)
        )
    for key, points in params.grid.items():
        stamps[f"sweep/{key}"] = {point.key: _point(params, point) for point in points}
    for name, stamp in stamps.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(stamp, indent=1))


def _point(params: Params, point: Entry) -> dict[str, Any]:
    is_entry = params.same_entry(point) is not None
    return _stamp(
        *_training_code(point), *_SCORE, is_entry=is_entry, **point.recipe.params(), **_pretrained(point)
    )


def point_stamp(params: Params, point: Entry, layout: Layout) -> str:
    """All that a point's results depend on, for a stage of several points to tell which are up to date."""
    data = [(layout.fingerprints / "preprocess").read_text(), params.data_params()]
    return json.dumps(_point(params, point) | {"data": digest(data)})
