"""Which items ARFF attributes give. MOA, the mirror and capymoa's streams are all held to this.

A case is its attributes, its rows, and what comes of them: the transactions and the attributes
that are left out. A segment has three rows.
"""

from typing import NamedTuple

SEGMENT_LENGTH = 3


class Case(NamedTuple):
    attributes: str  # between semicolons
    rows: str  # between slashes
    transactions: list[list[int | str]]
    left_out: str = ""

    def text(self):
        header = [f"@attribute {attribute.strip()}" for attribute in self.attributes.split(";")]
        rows = [row.strip() for row in self.rows.split("/")]
        return "\n".join(["@relation case", *header, "@data", *rows, ""])


SHOP = "tea {t}; jam {true,false}; 39 {No,Yes}; buns numeric"
SHOPPED = [["tea", "jam", "buns"], [39]]
SURVEY = f"{SHOP}; 'shop size' {{small,large}}"
SURVEYED = [
    ["tea", "jam=true", "39=No", "buns=[2, inf)", "shop size=small"],
    ["jam=false", "39=Yes", "buns=(-inf, 2)", "shop size=large"],
]
WIDE = "; ".join(f"p{n} {{0,1}}" for n in range(12)) + "; total {low,high}"
CASES = {
    "one-hot, dense": Case(SHOP, "t,true,No,2 / ?,false,Yes,0", SHOPPED),
    "one-hot, sparse": Case(SHOP, "{0 t,3 2} / {0 ?,1 false,2 Yes}", SHOPPED),
    "categorical, dense": Case(SURVEY, "t,true,No,2,small / ?,false,Yes,0,large", SURVEYED),
    "categorical, sparse": Case(SURVEY, "{0 t,3 2} / {0 ?,1 false,2 Yes,4 large}", SURVEYED),
    "no is a value": Case(
        "sky {sun,rain}; walk {yes,no}",
        "rain,no / rain,no / rain,no / sun,yes / sun,yes",
        [["sky=rain", "walk=no"]] * 3 + [["sky=sun", "walk=yes"]] * 2,
    ),
    "many rare products and a class": Case(
        WIDE, "{1 1} / {2 1,12 high}", [["p1", "total=low"], ["p2", "total=high"]]
    ),
    "0 and 1 in a categorical table": Case(
        "a {x,y}; n numeric",
        "x,0 / y,1 / x,1 / x,2.5",
        [["a=x", "n=0"], ["a=y", "n=1"], ["a=x", "n=1"], ["a=x", "n=2.5"]],
    ),
    "an only label that a sparse row omits": Case(
        "a {t}; b {t}", "{0 t} / {1 t} / {0 t,1 t}", [["a"], ["b"], ["a", "b"]]
    ),
    "missing values": Case("a {x,y}; n numeric", "?,? / y,? / ?,1", [[], ["a=y"], ["n=1"]]),
    "true and false in other words": Case(
        "a {0,1}; b {Y,N}; c {f,T}", "1,Y,f / 0,N,T", [["a", "b"], ["c"]]
    ),
    "true and false among more labels": Case(
        "a {yes,no,maybe}; b {yes,true}", "no,true", [["a=no", "b=true"]]
    ),
    "counts": Case("a integer; b real", "0,3.0 / 1,0", [["b"], ["a"]]),
    "a numeric id": Case("id numeric; tea {t}", "1,t / 2,t / 3,?", [["tea"], ["tea"], []], "[id]"),
    "receipt numbers": Case(
        "Invoice_No numeric; TID numeric; tea {t}", "7,0.5,t", [["tea"]], "[Invoice_No, TID]"
    ),
    "a nominal id": Case("id {a,b}; tea {t}", "a,t", [["id=a", "tea"]]),
    "names": Case(
        "007 {t}; ' tea ' numeric; -5 numeric; 'a b' {c}",
        "t,1,1,c",
        [["007", "tea", -5, "a b"]],
    ),
    "whole measurements": Case(
        "degrees numeric",
        "25 / 28 / 12 / 26 / -3",
        [
            [f"degrees={span}"]
            for span in ("[25, 28)", "[28, inf)", "(-inf, 25)", "[25, 28)", "(-inf, 25)")
        ],
    ),
    "the first segment fixes the bins": Case(
        "tea {t}; kg numeric",
        "t,0.5 / t,1.25 / t,0.5 / t,70 / t,1",
        [["tea", f"kg={span}"] for span in ("(-inf, 1.2)", "[1.2, inf)") * 2]
        + [["tea", "kg=(-inf, 1.2)"]],
    ),
}
