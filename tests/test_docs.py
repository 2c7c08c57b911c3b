"""Runs each page's `python` and `console` examples, in order, in an empty folder.

A page's Python blocks share their variables. In a console block, `$ ` starts a command, which must
succeed; other lines are sample output. `cd` lasts to the end of its block. A `yaml` block whose first
line is a comment with a file's path is written there.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tools import option_tables

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RELEASED = sorted((ROOT / "tests" / "release_examples").glob("*.md"))
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)", re.MULTILINE)
# A page that goes on in the folder of another, so that the pipeline runs once.
SEQUELS = {ROOT / "docs" / "compare.md": ROOT / "docs" / "shipping.md"}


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
        elif language == "yaml" and (named := re.match(r"# (\S+\.yaml)\n", code)):
            yield f"__import__('pathlib').Path({named[1]!r}).write_text({code!r})"


def run_page(page, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, "MPLBACKEND": "agg", "HF_HUB_OFFLINE": "1"}
    environment.pop("MLFLOW_TRACKING_URI", None)
    script = [sys.executable, "-c", "\n".join(steps(page))]
    quiet = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
    return subprocess.run(script, cwd=folder, env=environment, timeout=1200, **quiet)


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any(steps(page)) and page not in SEQUELS.values()],
    ids=lambda page: page.name,
)
def test_examples_run(page, tmp_path):
    done = run_page(page, tmp_path)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]
    if page in SEQUELS:
        test_examples_run(SEQUELS[page], tmp_path)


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


def test_a_yaml_block_that_names_its_file_is_written(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("```yaml\n# named.yaml\na: 1\n```\n```yaml\nb: 2\n```\n")
    assert run_page(page, tmp_path).returncode == 0
    assert [text_of(file) for file in tmp_path.glob("*.yaml")] == ["# named.yaml\na: 1\n"]


def anchors(page):
    """Of the page's headings, as GitHub makes them."""
    headings = re.findall(r"(?m)^#+ (.*)", FENCE.sub("", text_of(page)))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    for name, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", FENCE.sub("", text_of(page))):
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield f"{name}#{anchor}"


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    assert list(broken_links(page)) == []


def test_a_broken_link_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# A `b`, c\n[1](#a-b-c) [2](page.md#a-b-c) [3](page.md) [4](#d) [5](gone.md)\n")
    assert list(broken_links(page)) == ["#d", "gone.md#"]


def test_the_option_tables_are_current():
    text = text_of(option_tables.PAGE)
    assert text == option_tables.filled(text), "run `python -m tools.option_tables`"


def test_a_stale_option_table_is_noticed():
    text = text_of(option_tables.PAGE)
    stale = text.replace("| `min_df` | `2` |", "| `min_df` | `3` |")
    assert option_tables.filled(stale) == text != stale
