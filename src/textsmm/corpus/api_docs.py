"""The built-in corpus: docstrings of the installed SciPy and scikit-learn."""

import ast
import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from textsmm.corpus.records import Record
from textsmm.files import atomic_path

API_PACKAGES = {
    "scipy": "integrate interpolate io linalg ndimage optimize signal sparse spatial special stats",
    "sklearn": "datasets ensemble linear_model metrics model_selection preprocessing",
}
MIN_DOCSTRING_WORDS = 50
# These sections spell out the subpackage, which is the label.
_TELLING_SECTION = re.compile(
    r"^(?:Examples|References)\n-{3,}\n.*?(?=^[A-Z][\w ]+\n-{3,}\n|\Z)", re.M | re.S
)


def api_docs() -> Iterator[Record]:
    """Parsing takes a second, so the documents are cached until a source file, or this one, changes."""
    from platformdirs import user_cache_path

    modules, cache = list(_modules()), user_cache_path("textsmm") / "api-docs.json"
    stamps = [(file, file.stat().st_size, file.stat().st_mtime_ns) for file, _, _ in modules]
    key = hashlib.sha256(repr(stamps).encode() + Path(__file__).read_bytes()).hexdigest()
    try:
        documents = json.loads(cache.read_bytes())[key]
    except (OSError, ValueError, KeyError, TypeError):
        documents = list(_parse(modules))
        with suppress(OSError), atomic_path(cache) as draft:
            draft.write_text(json.dumps({key: documents}), encoding="ascii")
    yield from (Record(*document) for document in documents)


def _modules() -> Iterator[tuple[Path, str, str]]:
    """Each one's file, name and subpackage."""
    for package, subpackages in API_PACKAGES.items():
        spec = find_spec(package)
        assert spec and spec.origin
        root = Path(spec.origin).parent
        for label in subpackages.split():
            for file in sorted((root / label).rglob("*.py")):
                parts = file.relative_to(root.parent).with_suffix("").parts
                if "tests" not in parts:
                    yield file, ".".join(parts), label


def _parse(modules: list[tuple[Path, str, str]]) -> Iterator[tuple[str, str, str]]:
    """Parsed and not imported, so that nothing is run and docstrings are as their authors wrote them."""
    seen = set()
    for file, module, label in modules:
        for name, docstring in _docstrings(ast.parse(file.read_bytes()), module):
            text = _TELLING_SECTION.sub("", docstring).strip()
            if len(text.split()) >= MIN_DOCSTRING_WORDS and text not in seen:
                seen.add(text)
                yield name, text, label


def _docstrings(node: ast.Module | ast.ClassDef, name: str) -> Iterator[tuple[str, str]]:
    for child in node.body:
        if isinstance(child, ast.FunctionDef | ast.ClassDef):
            yield f"{name}.{child.name}", ast.get_docstring(child) or ""
        if isinstance(child, ast.ClassDef):
            yield from _docstrings(child, f"{name}.{child.name}")
