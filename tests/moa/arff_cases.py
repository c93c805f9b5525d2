"""Which items ARFF attributes give. MOA, the mirror and capymoa's streams are all held to this.

A case is its attributes, its rows, and what comes of them: the transactions and the attributes
that are left out, or else a pattern of the error. A segment has three rows.
"""

from typing import NamedTuple

SEGMENT_LENGTH = 3


class Case(NamedTuple):
    attributes: str  # between semicolons
    rows: str  # between slashes
    transactions: list[list[int | str]] | None = None
    left_out: str = ""
    error: str = ""

    def text(self):
        header = [f"@attribute {attribute.strip()}" for attribute in self.attributes.split(";")]
        rows = [row.strip() for row in self.rows.split("/")]
        return "\n".join(["@relation case", *header, "@data", *rows, ""])


SHOP = "tea {t}; jam {true,false}; 39 {No,Yes}; 'shop size' {small,large}; buns numeric"
SHOPPED = [["tea", "jam", "shop size=small", "buns"], [39, "shop size=large"]]
CASES = {
    "dense": Case(SHOP, "t,true,No,small,2 / ?,false,Yes,large,0", SHOPPED),
    "sparse": Case(SHOP, "{0 t,4 2} / {0 ?,1 false,2 Yes,3 large}", SHOPPED),
    "an only label that a sparse row omits": Case(
        "a {t}; b {t}", "{0 t} / {1 t} / {0 t,1 t}", [["a"], ["b"], ["a", "b"]]
    ),
    "missing values": Case("a {x,y}; n numeric", "?,? / y,? / ?,1", [[], ["a=y"], ["n"]]),
    "true and false in other words": Case(
        "a {0,1}; b {Y,N}; c {f,T}", "1,Y,f / 0,N,T", [["a", "b"], ["c"]]
    ),
    "true and false among more labels": Case(
        "a {yes,no,maybe}; b {yes,true}", "no,true", [["a=no", "b=true"]]
    ),
    "counts": Case("a integer; b real", "0,3.0 / -1,0", [["b"], ["a"]]),
    "a numeric id": Case("id numeric; tea {t}", "1,t / 2,t / 3,?", [["tea"], ["tea"], []]),
    "receipt numbers": Case("Invoice_No numeric; TID numeric; tea {t}", "7,0.5,t", [["tea"]]),
    "a nominal id": Case("id {a,b}; tea {t}", "a,t", [["id=a", "tea"]]),
    "names": Case(
        "007 {t}; ' tea ' numeric; -5 numeric; 'a b' {c,d}",
        "t,1,1,d",
        [["007", "tea", -5, "a b=d"]],
    ),
    "a fraction in the first segment": Case(
        "tea {t}; kg numeric; g numeric",
        "t,2,1 / t,1,1 / t,0.5,1 / t,2,0 / t,0.25,0",
        [["tea", "g"]] * 3 + [["tea"]] * 2,
        left_out="[kg]",
    ),
    "a later fraction": Case(
        "tea {t}; kg numeric", "t,2 / t,1 / t,1 / t,0.5", error=r"kg\"? has (the fraction |')0\.5"
    ),
    "fractions alone": Case("id numeric; kg numeric", "1,0.5", error="none is an item"),
}
