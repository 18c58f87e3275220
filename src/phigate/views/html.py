"""Rendering the templates. Every value is escaped for the page that it goes into."""

import re
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from phigate.model.folders import replace_file
from phigate.views import numbers, terms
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
        "gate": terms.gate_title,
        "css": _css_text,
        "printable": printable,
        "spaced": lambda term: str(term).replace("_", " "),
        "md": lambda text: _MARKDOWN_SIGNS.sub(r"\\\g<0>", printable(text)),
    }
    environment.globals |= {"first_few": terms.first_few, "term_title": terms.term_title}
    return environment


def _css_text(text: str) -> str:
    """Text for inside a CSS string, with nothing left that could end the string or the style sheet."""
    return re.sub("[^A-Za-z0-9 ]", lambda sign: f"\\{ord(sign[0]):06x} ", printable(text))
