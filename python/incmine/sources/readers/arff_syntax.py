"""The words of an ARFF file, as Weka's tokenizer reads them."""

import re
from typing import NamedTuple

from incmine.base.errors import InputError
from incmine.sources.readers.streams import Chunk, Text

QUOTED_MARK = "\x7f"  # begins a cell that holds a quoted value in hexadecimal
WEIGHT_MARK = "\x7f\x7f"  # begins a cell that holds the weight of its row
_QUOTED = r"""'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*\""""
_WORD = re.compile(rf"""{_QUOTED}|%.*|[{{}}]|[^\s,{{}}%'"]+|['"]""")
_SPECIAL = re.compile(rf"{_QUOTED}|%.*|(?<=[^\n])\{{\s*([^\s,{{}}]+)\s*\}}".encode())
_WEIGHT = re.compile(rb"\{\s*[^\s,{}]+\s*\}")
_ESCAPES = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
_KINDS = {"numeric": "numeric", "real": "numeric", "integer": "numeric"}


class Attribute(NamedTuple):
    name: str
    kind: str  # nominal, numeric, string or date
    labels: list[str] | None = None
    date_format: str = "yyyy-MM-dd'T'HH:mm:ss"


def read_header(text: Text) -> list[Attribute]:
    """The attributes. The text then starts at its data."""
    attributes: list[Attribute] = []
    while (sample := text.sample()).data:
        for number, line in enumerate(sample.data.decode().split("\n")[:-1], sample.line):
            words = [word for word in _WORD.findall(line) if word[0] != "%"]
            keyword = words[0].lower() if words else "@relation"
            try:
                if keyword == "@data" and attributes and len(words) == 1:
                    text.start_at(number + 1)
                    return attributes
                if keyword == "@attribute" and len(words) > 2:
                    attributes.append(_attribute(words[1:]))
                elif keyword != "@relation":
                    raise InputError("expected an @attribute, or @data on a line of its own")
            except InputError as error:
                raise InputError(f"{text.name}, line {number}: {error}; got {line!r:.60}") from None
        text.start_at(sample.line_at(len(sample.data)))
    raise InputError(f"{text.name}: the ARFF header has no @data line")


def _attribute(words: list[str]) -> Attribute:
    """What follows the type is a weight or a range, on which no item depends."""
    if "'" in words or '"' in words:
        raise InputError("a quote is not closed")
    name, kind = _unquoted(words[0]).strip(), words[1].lower()
    if kind == "{" and "}" in words:
        labels = [_unquoted(word).strip() for word in words[2 : words.index("}")]]
        if len(set(labels)) < len(labels):
            raise InputError("two labels are the same, or differ only in the spaces around them")
        return Attribute(name, "nominal", labels)
    if kind == "date" and words[2:3] not in ([], ["{"]):
        return Attribute(name, kind, None, _unquoted(words[2]))
    if kind in (*_KINDS, "string", "date"):
        return Attribute(name, _KINDS.get(kind, kind))
    if kind == "relational":
        raise InputError("relational attributes cannot be read")
    raise InputError("expected a nominal, numeric, string or date attribute")


def _unquoted(word: str) -> str:
    def meaning(escape: re.Match[str]) -> str:
        code = escape[1]
        return chr(int(code, 8)) if code[0] in "01234567" else _ESCAPES.get(code, code)

    is_quoted = word[0] in "'\""
    return re.sub(r"\\([0-3][0-7]{2}|[0-7]{1,2}|.)", meaning, word[1:-1]) if is_quoted else word


def simplified(chunk: Chunk) -> Chunk:
    """Rows without comments, in which weights and awkward quoted values are marked cells."""

    def simple(found: re.Match[bytes]) -> bytes:
        word = found[0]
        if found[1]:
            return b"" if re.fullmatch(rb"1(\.0*)?", found[1]) else b" \x7f\x7f" + found[1]
        if word[:1] == b"%":
            return b""
        if b"\\" in word or word[1:-1].strip() in (b"", b"?"):
            return (QUOTED_MARK + _unquoted(word.decode()).strip().encode().hex()).encode()
        return word

    data = chunk.data
    has_marks = any(mark in data for mark in (b"\\", b"%")) or (
        b"{" in data and _WEIGHT.search(data)
    )
    for quote in (b"'", b'"'):
        has_marks = has_marks or (quote in data and (quote + b"?" in data or quote * 2 in data))
    return Chunk(_SPECIAL.sub(simple, data), chunk.line) if has_marks else chunk


def cell_text(cell: str) -> str | None:
    """The value in a cell of a simplified row. None for `?`, unless that is quoted."""
    if cell.startswith(QUOTED_MARK) and re.fullmatch(f"{QUOTED_MARK}([0-9a-f]{{2}})*", cell):
        return bytes.fromhex(cell[1:]).decode(errors="replace")
    return None if cell == "?" else cell
