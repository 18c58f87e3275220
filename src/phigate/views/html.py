"""Rendering the templates. Every value is escaped for the page that it goes into."""

import re
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from phigate.model.folders import replace_file
from phigate.model.places import describe_place
from phigate.views import numbers
from phigate.views.console import printable

_MARKDOWN_SIGNS = re.compile(r"[\\`*\[\]<>|#&~!@$]|(?<!\w)_|_(?!\w)")


def write_page(path: Path, template: str, **context: object) -> None:
    """Render one of `templates/` to a file. An HTML template extends base.html; Markdown uses the `md` filter."""
    replace_file(path, _environment().get_template(template).generate(context))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("phigate.views"),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "counted": numbers.counted,
        "fraction": numbers.fraction,
        "interval": numbers.interval,
        "percent": numbers.percent,
        "seconds": numbers.seconds,
        "place": describe_place,
        "printable": printable,
        "spaced": lambda term: str(term).replace("_", " "),
        "md": lambda text: _MARKDOWN_SIGNS.sub(r"\\\g<0>", printable(text)),
    }
    return environment
