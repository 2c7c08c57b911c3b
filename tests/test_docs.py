"""Runs each page's `python` and `console` examples, in order, in an empty folder.

A page's Python blocks share their variables. In a console block, `$ ` starts a command, which must
succeed; other lines are sample output. `cd` lasts to the end of its block.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RELEASED = sorted((ROOT / "tests" / "release_examples").glob("*.md"))
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)", re.MULTILINE)


def text_of(page):
    return page.read_text(encoding="utf-8")


def steps(page):
    """The page's examples, each as a line of Python."""
    for indent, language, body in FENCE.findall(text_of(page)):
        code = re.sub(f"(?m)^{indent}", "", body)
        if language == "python":
            yield f"exec(compile({code!r}, {page.name!r}, 'exec'))"
        elif language == "console":
            commands = COMMAND.findall(code)
            assert commands, f"a console block in {page.name} has no `$ ` command"
            shell = ["bash", "-exc", "\n".join(commands)]
            yield f"__import__('subprocess').run({shell!r}, check=True)"


def run_page(page, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, "MPLBACKEND": "agg", "HF_HUB_OFFLINE": "1"}
    environment.pop("MLFLOW_TRACKING_URI", None)
    script = [sys.executable, "-c", "\n".join(steps(page))]
    quiet = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
    return subprocess.run(script, cwd=folder, env=environment, timeout=1200, **quiet)


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if any(steps(page))], ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    done = run_page(page, tmp_path)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]


@pytest.mark.slow
@pytest.mark.parametrize("page", RELEASED, ids=lambda page: page.name)
def test_the_examples_of_earlier_releases_run(page, tmp_path):
    assert any(steps(page))
    test_examples_run(page, tmp_path)


@pytest.mark.parametrize("example", ["python\n1 / 0", "console\n$ false\n$ true"])
def test_a_broken_example_is_noticed(example, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(f"```{example}\n```\n")
    assert run_page(page, tmp_path).returncode


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!\w+:|#)([^)#\s]+)", FENCE.sub("", text_of(page)))
    assert [target for target in targets if not (page.parent / target).exists()] == []
