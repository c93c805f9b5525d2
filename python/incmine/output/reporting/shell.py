"""What all pages share."""

import os
from dataclasses import dataclass
from html import escape

from incmine.base.files import replacing


@dataclass(frozen=True, repr=False)
class Report:
    """A page with no script and no link to anything else. A notebook shows it."""

    html: str
    summary: str

    def __repr__(self) -> str:
        return f"<Report: {self.summary}>"

    def _repr_html_(self) -> str:
        style = "width:100%;height:800px;border:0"
        return f'<iframe sandbox style="{style}" srcdoc="{escape(self.html)}"></iframe>'

    def to_bytes(self) -> bytes:
        return self.html.encode(errors="backslashreplace")

    def save(self, path: str | os.PathLike[str]) -> None:
        with replacing(path) as file:
            file.write(self.to_bytes())
