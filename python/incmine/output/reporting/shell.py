"""What all pages share. The templates escape every text that is not marked as markup."""

import base64
import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from html import escape
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from incmine.base.files import replacing
from incmine.output.reporting import wording
from incmine.results.display import item_text, p_text, plural

MAX_ROWS = 5000  # in a table: a phone still searches so many as one types
# The chart library writes styles of its own. Scripts are allowed one by one, by their digests.
POLICY = (
    "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; "
    "style-src 'unsafe-inline'; script-src"
)


@dataclass(frozen=True, repr=False)
class Report:
    """A page that needs no other file and no network. A notebook shows it."""

    html: str
    summary: str

    def __repr__(self) -> str:
        return f"<Report: {self.summary}>"

    def _repr_html_(self) -> str:
        frame = 'sandbox="allow-scripts" style="width:100%;height:800px;border:0"'
        return f'<iframe {frame} srcdoc="{escape(self.html)}"></iframe>'

    def to_bytes(self) -> bytes:
        return self.html.encode()

    def save(self, path: str | os.PathLike[str]) -> None:
        with replacing(path) as file:
            file.write(self.to_bytes())


def render(
    template: str, title: str, notes: Iterable[str], *, has_charts: bool = False, **values: Any
) -> str:
    """Fill a template that extends `shell.html`."""
    scripts = [_static("tables.js")]
    if has_charts:
        from plotly.offline import get_plotlyjs

        scripts += [get_plotlyjs(), _static("charts.js")]
    html = (
        _environment()
        .get_template(template)
        .render(
            values,
            title=title,
            notes=[notes] if isinstance(notes, str) else list(notes),
            policy=" ".join([POLICY, *map(_digest, scripts)]),
            style=_static("page.css"),
            scripts=scripts,
        )
    )
    return html.encode(errors="backslashreplace").decode()  # a lone surrogate has no UTF-8


def _static(name: str) -> str:
    return (files(__package__) / "static" / name).read_text("utf-8")


def _digest(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "breakable": wording.breakable,
        "item_text": item_text,
        "names": wording.names,
        "number": "{:,.0f}".format,
        "odds": wording.odds,
        "p_text": p_text,
        "percent": wording.percent,
        "plural": plural,
        "sureness": wording.sureness,
        "times": wording.times,
    }
    environment.globals |= {
        "stretch": wording.stretch,
        "when": wording.when,
        "window": wording.window,
    }
    return environment
