"""Imports run one way, and the first things that a user tries load nothing heavy."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path

import pytest

import textsmm

PACKAGE = Path(textsmm.__file__).parent
# What each part may import, as in docs/architecture.md. Each names only parts above it.
BASE = {"errors", "lazy", "files", "memory", "export", "validation", "vectors"}
MAY_IMPORT = {
    "errors": set(),
    "lazy": set(),
    **{part: {"errors"} for part in ("files", "memory", "validation", "vectors")},
    "export": {"errors", "files"},
    **dict.fromkeys(("corpus", "smm"), BASE),
    "topics": BASE | {"corpus"},
    "search": BASE | {"corpus"},
    "classifiers": BASE | {"corpus", "smm"},
    "models": BASE | {"corpus", "smm", "classifiers"},
    "baselines": BASE | {"corpus", "smm", "models"},
    "evaluation": BASE | {"search", "corpus", "topics", "classifiers", "models"},
    "textmodel": BASE | {"corpus", "topics", "smm", "classifiers", "models", "evaluation"},
    "indexing": BASE | {"corpus", "search", "textmodel"},
    "report": BASE | {"evaluation"},
    "explorer": BASE | {"corpus", "topics", "evaluation", "textmodel", "report"},
    "workflow": BASE
    | {"indexing", "explorer", "corpus", "evaluation", "models", "textmodel", "classifiers", "report"},
    "cli": BASE
    | {
        "search",
        "indexing",
        "explorer",
        "corpus",
        "topics",
        "smm",
        "evaluation",
        "models",
        "textmodel",
        "workflow",
    },
    "__init__": BASE | {"search", "indexing", "explorer", "corpus", "smm", "textmodel"},
    "__main__": {"cli"},
}
TOOLS = {"dask", "dvc", "gensim", "matplotlib", "mlflow"}
HEAVY = TOOLS | {"numba", "numpy", "pandas", "pyarrow", "pydantic", "rich", "scipy", "sklearn"}


def imports():
    """Each source file's path in the package, with each dotted name that it imports, split."""
    for path in PACKAGE.rglob("*.py"):
        where = path.relative_to(PACKAGE).with_suffix("")
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((where, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{where} has a relative import"
                yield from ((where, [*node.module.split("."), alias.name]) for alias in node.names)


def test_imports_run_one_way():
    edges = {(where.parts[0], name[1]) for where, name in imports() if name[0] == "textsmm" and name[1:]}
    assert ("cli", "textmodel") in edges
    assert not {(user, used) for user, used in edges if user != used and used not in MAY_IMPORT[user]}


def test_no_files_import_each_other_in_a_circle():
    """Imports inside functions and for types count too. A name from a package is one from its `__init__`."""
    files = {path.relative_to(PACKAGE).with_suffix("").parts for path in PACKAGE.rglob("*.py")}
    needs = {file: set() for file in files}
    for where, (top, *name) in imports():
        places = [(*name, "__init__"), tuple(name), tuple(name[:-1]), (*name[:-1], "__init__")]
        if top == "textsmm" and name:
            needs[where.parts].add(next(place for place in places if place in files))
    assert ("textmodel", "contents") in needs["textmodel", "model"]
    TopologicalSorter(needs).prepare()


@pytest.mark.parametrize("name", ["textsmm", "textsmm.corpus", "textsmm.evaluation", "textsmm.smm"])
def test_a_lazy_package_has_all_that_it_lists_and_nothing_else(name):
    package = import_module(name)
    assert len(package.__all__) > 3
    assert all(getattr(package, offered) is not None for offered in dir(package))
    assert not hasattr(package, "misspelt")


def test_one_module_and_the_served_script_import_mlflow():
    users = {where.as_posix() for where, name in imports() if name[0] == "mlflow"}
    assert users == {"workflow/tracking", "workflow/served_model"}


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import textsmm", HEAVY),
        ("from textsmm.cli import main; main(['--help'])", HEAVY),
        ("from textsmm.cli import main; main(['fit', '--help'])", HEAVY - {"pydantic"}),
        ("import textsmm.cli.init", HEAVY),
        (
            "import textsmm.cli as c; assert not c.main(['inspect', c.__file__, '--format=lines'])",
            TOOLS | {"numba", "sklearn", "pandas"},
        ),
        ("import textsmm.cli.fit, textsmm.cli.embed; from textsmm import SMM, load", TOOLS),
    ],
)
def test_nothing_heavy_is_loaded(code, unwanted):
    assert not loaded_by(code) & unwanted


def loaded_by(code):
    report = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    done = subprocess.run(
        [sys.executable, "-c", f"{report}\n{code}"], capture_output=True, text=True, check=True
    )
    loaded = set(done.stderr.split())
    assert "textsmm" in loaded
    return loaded


@pytest.mark.parametrize("flags", [[], ["--embedding=ivector"]])
def test_fitting_an_smm_loads_neither_scikit_learn_nor_pandas(flags, tmp_path):
    rows = (
        f"{animal} {n % 7 * 'zz'} {animal}s sleep,{animal}" for n in range(20) for animal in ("cat", "dog")
    )
    (corpus := tmp_path / "pets.csv").write_text("\n".join(["text,label", *rows]))
    words = ["fit", str(corpus), "-o", str(tmp_path / "pets.smm"), *flags]
    code = f"import textsmm.cli as c; assert not c.main({words})"
    assert not loaded_by(code) & (TOOLS | {"sklearn", "pandas", "scipy.stats"})
