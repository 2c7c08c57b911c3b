"""Pages that are one file each: their styles and scripts are inlined, and they may fetch nothing."""

import base64
import hashlib
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined


def environment(package: str) -> Environment:
    """The package's `templates` folder, and behind it the report's, which has what the pages share."""
    loader = ChoiceLoader([PackageLoader(package), PackageLoader("textsmm.report")])
    found = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    found.filters.update(thousands="{:,}".format, percent="{:.0%}".format)
    return found


def render(templates: Environment, page: str, libraries: Sequence[str] = (), **context: Any) -> str:
    """`page`.html with `page`.css and `page`.js. Only that script and the `libraries` are allowed to run."""
    scripts = [*libraries, templates.get_template(f"{page}.js").render()]
    hashes = [base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts]
    return templates.get_template(f"{page}.html").render(
        page=page, scripts=scripts, script_hashes=hashes, version=version("textsmm"), **context
    )
