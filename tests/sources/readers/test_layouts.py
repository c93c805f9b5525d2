"""The same baskets come back from every layout, however the file was saved."""

import bz2
import csv
import gzip
import io
import json
import lzma
import random

import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest

import incmine
from helpers import data_file
from reading import read

NAMES = ["whole milk", "bread", "crème", 'a 12" pizza', "rolls, buns", "=1+1", "007", "tea"]
NUMBERS = [0, 1, 7, 39, 512, 70_000, 2**31, 9_780_000_000_002]


def make_baskets(seed, items, n=60):
    rng = random.Random(seed)
    return [rng.sample(items, rng.randint(1, 5)) for _ in range(n)]


def padded(baskets):
    return [[*basket, *[""] * (5 - len(basket))] for basket in baskets]


def one_item_a_row(baskets):
    rows = [[n, item, 2] for n, basket in enumerate(baskets, 1) for item in basket]
    return [["Receipt No", "Item", "Qty"], *rows]


def scattered(baskets):
    header, *rows = one_item_a_row(baskets)
    firsts = [[n, basket[0], 2] for n, basket in enumerate(baskets, 1)]
    return [header, *firsts, *random.Random(0).sample(rows, len(rows))]


def one_hot(baskets, yes=1, no=0):
    items = list(dict.fromkeys(item for basket in baskets for item in basket))
    return [items, *([yes if item in basket else no for item in items] for basket in baskets)]


def numbered(rows, name):
    return [[name, *rows[0]], *([n, *row] for n, row in enumerate(rows[1:], 1))]


TABLES = {
    "long": one_item_a_row,
    "scattered": scattered,
    "one-hot": one_hot,
    "one-hot words": lambda baskets: one_hot(baskets, "True", "False"),
    "one-hot with a key": lambda baskets: numbered(one_hot(baskets), "TID"),
    "one-hot with an index": lambda baskets: numbered(one_hot(baskets), ""),
    "slots": lambda baskets: [[f"Item {n}" for n in range(1, 6)], *padded(baskets)],
    "lists in cells": lambda bs: numbered([["items"], *([repr(basket)] for basket in bs)], "id"),
    "ragged with a key": lambda baskets: numbered([["items"], *baskets], "transaction"),
}
LAYOUTS = {"baskets": list, "padded": padded, **TABLES}


def as_csv(rows, **settings):
    file = io.StringIO()
    csv.writer(file, **{"lineterminator": "\n", **settings}).writerows(rows)
    return file.getvalue()


SAVINGS = {
    "clean": as_csv,
    "byte-order mark": lambda rows: "\ufeff" + as_csv(rows),
    "CRLF": lambda rows: as_csv(rows, lineterminator="\r\n"),
    "CR": lambda rows: as_csv(rows, lineterminator="\r"),
    "no last line end": lambda rows: as_csv(rows).removesuffix("\n"),
    "semicolons": lambda rows: as_csv(rows, delimiter=";"),
    "tabs": lambda rows: as_csv(rows, delimiter="\t"),
    "Excel's first line": lambda rows: "sep=|\n" + as_csv(rows, delimiter="|"),
    "all quoted": lambda rows: as_csv(rows, quoting=csv.QUOTE_ALL),
    "spaces": lambda rows: as_csv([[f" {cell}  " for cell in row] for row in rows]),
    "a last separator": lambda rows: as_csv([[*row, ""] for row in rows]),
    "blank rows": lambda rows: as_csv([[], *rows[:3], [], [""] * 3, *rows[3:], [" "], []]),
}


@pytest.mark.parametrize("items", [NAMES, NUMBERS], ids=["names", "numbers"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_however_it_is_saved(save, layout, items):
    for seed, (saving, write) in enumerate(SAVINGS.items()):
        baskets = make_baskets(seed, items, 30)
        path = save(write(LAYOUTS[layout](baskets)), "sales.csv")
        assert read(path) == list(map(set, baskets)), saving


@pytest.mark.parametrize("layout", LAYOUTS)
def test_chunks_may_end_anywhere(save, tiny_chunks, layout):
    baskets = make_baskets(1, [*NAMES, "two\nlines", 39], 100)
    assert read(save(SAVINGS["CRLF"](LAYOUTS[layout](baskets)))) == list(map(set, baskets))


@pytest.mark.parametrize("layout", TABLES)
@pytest.mark.parametrize("title", ["Sales in March\n\n", "Shop:,Leeds\nPrinted:,2024-03-01\n,,\n"])
def test_a_title_above_the_header(save, layout, title):
    baskets = make_baskets(2, NAMES)
    reader = incmine.read_transactions(save(title + as_csv(TABLES[layout](baskets))))
    assert [set(b) for batch in reader for b in batch.to_lists()] == list(map(set, baskets))
    assert f"from line {title.count(chr(10)) + 1}" in reader.description


def test_column_names_in_any_case_and_headers_repeated_by_cat(save):
    assert read(save(" ORDER_ID ,product name\n1,a\n1,b\n2,c\n" * 2)) == [{"a", "b"}, {"c"}]
    path = save("Bon,Ware,Preis\n1,a,2\n1,b,3\n2,c,4\n")
    assert read(path, key="BON", item=" ware") == read(path, key=1, item=2) == [{"a", "b"}, {"c"}]


def lines(rows):
    return "".join(" ".join(map(str, row)) + " \n" for row in rows)


def arff(baskets, sparse):
    items, *rows = one_hot(baskets, "t", "?")
    names = (str(item).replace("'", "\\'") for item in items)
    head = "% shop\n@RELATION r\n" + "".join(f"@attribute '{name}' {{ t}}\n" for name in names)
    if sparse:
        rows = [[f"{n} t" for n, cell in enumerate(row) if cell == "t"] for row in rows]
    form = "{{{}}} % note\n" if sparse else "{}\n"
    return head + "\n@data\n" + "".join(form.format(", ".join(row)) for row in rows)


def columnar(write, table):
    file = io.BytesIO()
    write(table, file)
    return file.getvalue()


def arrow_stream(table, file):
    with pa.ipc.new_stream(file, table.schema) as writer:
        writer.write_table(table, 7)


def arrow_table(rows):
    return pa.table(list(map(list, zip(*rows[1:], strict=True))), list(map(str, rows[0])))


OTHERS = {
    "JSON lists": lambda bs: "".join(json.dumps(basket) + "\n" for basket in bs),
    "JSON objects": lambda bs: "\n".join(json.dumps({"id": 1, "items": b}) for b in bs),
    "JSON rows": lambda bs: "\n".join(
        json.dumps({"order": key, "sku": item}) for key, item, _ in scattered(bs)[1:]
    ),
    "ARFF": lambda bs: arff(bs, sparse=False),
    "sparse ARFF": lambda bs: arff(bs, sparse=True),
    "Parquet lists": lambda bs: columnar(pa.parquet.write_table, pa.table({"b": bs})),
    "Parquet rows": lambda bs: columnar(pa.parquet.write_table, arrow_table(scattered(bs))),
    "Arrow": lambda bs: columnar(pa.feather.write_feather, arrow_table(one_item_a_row(bs))),
    "Arrow stream": lambda bs: columnar(arrow_stream, pa.table({"b": bs})),
}
OF_NUMBERS = {
    "FIMI": lines,
    "FIMI with tabs": lambda bs: lines(bs).replace(" ", "\t"),
    "FIMI with a title": lambda bs: "Baskets of March\n\n" + lines(bs),
    "SPMF": lambda bs: "@CONVERTED_FROM_TEXT\n# a, b; c\n% note\n" + lines(bs),
    "Zaki": lambda bs: lines([n, n, len(b), *b] for n, b in enumerate(bs, 1)),
    "Zaki by customer": lambda bs: lines([n // 3, n, len(b), *b] for n, b in enumerate(bs)),
}


@pytest.mark.short
@pytest.mark.parametrize("layout", OTHERS | OF_NUMBERS)
def test_other_formats(save, tiny_chunks, layout):
    for items in [NUMBERS] if layout in OF_NUMBERS else [NUMBERS, NAMES]:
        baskets = make_baskets(3, items)
        content = (OTHERS | OF_NUMBERS)[layout](baskets)
        assert read(save(content)) == list(map(set, baskets))
        content = content.encode() if isinstance(content, str) else content
        assert read(save(gzip.compress(content))) == list(map(set, baskets))


@pytest.mark.short
@pytest.mark.parametrize(
    "compress", [gzip.compress, bz2.compress, lzma.compress, lambda d: pa.compress(d, "zstd", True)]
)
def test_compression_is_known_by_content(save, compress):
    baskets = make_baskets(4, NUMBERS, 3000)
    data = compress(lines(baskets).encode())
    reader = incmine.read_transactions(save(data))
    assert [b for batch in reader for b in batch.to_lists()] == baskets
    assert reader.bytes_read == reader.total_bytes == len(data)
    with pytest.raises(incmine.InputError, match="damaged or cut short"):
        read(save(data[: len(data) // 2]))


@pytest.mark.short
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", []),
        ("\n \n", []),
        ("Transaction,Item\n", []),
        ("7", [{7}]),
        ("39 007 -5 1.0 +1 -0 0", [{39, "007", -5, "1.0", "+1", "-0", 0}]),
        (f"{2**63} {10**30} 1\n", [{2**63, 10**30, 1}]),
        ("a b c\nb c\n", [{"a", "b", "c"}, {"b", "c"}]),
        ("a,b\na,c\nb,c\na,b\n", [{"a", "b"}, {"a", "c"}, {"b", "c"}, {"a", "b"}]),
        ("x,y\nx\ny,t\n", [{"x", "y"}, {"x"}, {"y", "t"}]),
        ("item1,item2\nitem3\n", [{"item1", "item2"}, {"item3"}]),
        ("item7,item8\nitem0,item1\n", [{"item7", "item8"}, {"item0", "item1"}]),
        ("Item 1,Item 2\nitem2,item1\nitem3,\n", [{"item1", "item2"}, {"item3"}]),
        ("page\nproduct\ncart,page\n", [{"page"}, {"product"}, {"cart", "page"}]),
        ("Oat\n" + "Tea,Jam\nTea\n" * 3, [{"Oat"}] + [{"Tea", "Jam"}, {"Tea"}] * 3),
        ("whole milk\n" + "tea,jam\ntea\n" * 3, [{"whole milk"}] + [{"tea", "jam"}, {"tea"}] * 3),
        ("c,b,1,2\nc,a\n", [{"c", "b", 1, 2}, {"c", "a"}]),
        ("0,1,2,3\n4,5\n", [{0, 1, 2, 3}, {4, 5}]),
        ("0,1,2\na,b,\nc,,\n", [{"a", "b"}, {"c"}]),
        (",0,1\n0,a,b\n1,c,\n", [{"a", "b"}, {"c"}]),
        ("0,1,2\n5,,\n5,6,7\n", [{5}, {5, 6, 7}]),
        ("# Exported today\na,b\nc\n", [{"a", "b"}, {"c"}]),
        ("n/a,1,2\n" + "1,2\n" * 9, [{"n/a", 1, 2}] + [{1, 2}] * 9),
        ("1 2\n" * 3 + "3 4\n" * 3 + "5 6\n" * 3, [{1, 2}] * 3 + [{3, 4}] * 3 + [{5, 6}] * 3),
        ("order,a,b\n1,1,0\n1,0,1\n2,0,1\n", [{"a", "b"}, {"b"}]),
        ("order;item;qty\n1;a;1.200,5\n1;b;(1)\n1;c;2-\n1;d;0,000\n1;e;0.005\n", [{"a", "e"}]),
        ("1 2 3 4 5 6\n" * 3, [{1, 2, 3, 4, 5, 6}] * 3),
        ("1 1 0\n2 2 1 9\n", [set(), {9}]),
        ("1 1 2 a b\n2 2 1 c\n", [{"a", "b"}, {"c"}]),
        ("@ITEM=1=whole milk\n@ITEM=2=tea\n1 2 3\n", [{"whole milk", "tea", 3}]),
        ("T1,a,b\nT2,c\nT3,a\n", [{"a", "b"}, {"c"}, {"a"}]),
        ("1,a,b\n2,c\n3,a\n", [{"a", "b"}, {"c"}, {"a"}]),
        ('"a,b"\n"c"\n"a,c"\n', [{"a", "b"}, {"c"}, {"a", "c"}]),
        ("id,items\n1,a|b\n2,c\n", [{"a", "b"}, {"c"}]),
        ("tid item\n1 5\n1 6\n2 5\n", [{5, 6}, {5}]),
        ("#2 pencil,a\n%,b\n", [{"#2 pencil", "a"}, {"%", "b"}]),
        ("cafe\u0301,a\u00a0\ncaf\u00e9\n", [{"caf\u00e9", "a"}, {"caf\u00e9"}]),
        ("a,b\n0,0\n1,0\n", [set(), {"a"}]),
        ("tea,dates,cart\n1,0,0\n0,1,0\n0,0,1\n", [{"tea"}, {"dates"}, {"cart"}]),
        ("tea,ham,jam\n2,0,0\n0,1.0,0\n0,0,3\n", [{"tea"}, {"ham"}, {"jam"}]),
        ('[1, "1", null]\n[]\n\n["2024-01-01"]', [{1, "1"}, set(), {"2024-01-01"}]),
    ],
)
def test_small_files(save, text, expected):
    assert read(save(text)) == expected


def test_a_categorical_table(save):
    rng = random.Random(5)
    choices = {"sky": ["sun", "rain"], "wind": ["yes", "no"], "size": ["1", "2", "?"]}
    rows = [[rng.choice(values) for values in choices.values()] for _ in range(40)]
    expected = [{f"{n}={v}" for n, v in zip(choices, row, strict=True) if v != "?"} for row in rows]
    assert read(save(as_csv([choices, *rows]))) == expected
    path = save(as_csv([choices, rows[0]]))
    assert read(path, format="categorical", ignore="size") == [
        {item for item in expected[0] if "size" not in item}
    ]


@pytest.mark.short
def test_arff_attributes(save):
    head = "@relation r\n@attribute sky {sun, 'light rain'}\n@attribute tea {0,1}\n"
    head += "@attribute jam numeric\n@data\n"
    rows = "sun,1,0\n'light rain',?,2\n{}\n{0 'light rain', 2 1}\n{1 1}\n"
    assert read(save(head + rows), format="onehot") == [
        {"sky=sun", "tea"},
        {"sky=light rain", "jam"},
        {"sky=sun"},
        {"sky=light rain", "jam"},
        {"sky=sun", "tea"},
    ]
    assert read(save(head + rows), bins={"jam": [1]}) == [
        {"sky=sun", "tea=1", "jam=(-inf, 1)"},
        {"sky=light rain", "jam=[1, inf)"},
        {"sky=sun", "tea=0", "jam=(-inf, 1)"},
        {"sky=light rain", "tea=0", "jam=[1, inf)"},
        {"sky=sun", "tea=1", "jam=(-inf, 1)"},
    ]
    assert read(save(head + "sun,1,0.5\n"), ignore="jam") == [{"sky=sun", "tea=1"}]
    assert read(save(head + "sun,1,5\n?,0,5\n"), key="jam", item="sky") == [{"sun"}]


def test_spmf_names_may_fill_the_first_chunks(save):
    names = "".join(f"@ITEM={n}=tea, {n}\n" for n in range(70_000))
    assert read(save(f"{names}1 69999\n")) == [{"tea, 1", "tea, 69999"}]


def test_another_encoding(save):
    for encoding in ("cp1252", "utf-16"):
        assert read(save("crème,a\nb\n".encode(encoding)), encoding=encoding) == [
            {"crème", "a"},
            {"b"},
        ]


@pytest.mark.parametrize(
    ("name", "support", "n_baskets", "n_frequent", "pair", "count"),
    [
        ("groceries.csv", 0.01, 9835, 333, ["other vegetables", "whole milk"], 736),
        ("BreadBasket_DMS.csv", 0.01, 9531, 64, ["Bread", "Coffee"], 852),
        ("supermarket.arff", 0.3, 4627, 114, ["bread and cake", "milk-cream"], 2337),
    ],
)
def test_public_data_needs_no_option(name, support, n_baskets, n_frequent, pair, count):
    result = incmine.mine(incmine.read_transactions(data_file(name)), support)
    assert (result.n_transactions, len(result.frequent())) == (n_baskets, n_frequent)
    assert result.count(pair) == count
    if name == "groceries.csv":
        assert len(result.rules(min_confidence=0.5)) == 15
