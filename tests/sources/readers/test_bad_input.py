"""A fault names its file and line, and an ambiguity names the option that settles it."""

import pytest

import incmine
from reading import read, until_error

ZAKI = "".join(f"{n} {n} 2 5 6\n" for n in range(1, 101))
TILL = "order,item,qty\n" + "".join(f"{n},a,1\n" for n in range(100))
ARFF = "@relation r\n@attribute a {t}\n@attribute b numeric\n@data\n" + "t,1\n" * 100


@pytest.mark.short
@pytest.mark.parametrize(
    ("good", "bad", "n_before", "cause"),
    [
        (ZAKI, "101 101 3 5 6", 100, "the length field says 3 items, but 2 follow"),
        (ZAKI, "101 101", 100, "begins with three numbers"),
        ("1 2 3\n" * 400, "4,5", 400, "--separator"),
        ("a,b\nb\n" * 50, 'a,"b', 100, "quote"),
        ("a,b\nb\n" * 50, '"a"b,c', 100, "quote"),
        ("a,b\nb\n" * 50, "a,cr\udce8me", 100, "not UTF-8 text"),
        ("a,b\nb\n" * 50, "a\0", 100, "NUL"),
        ("a,b\n" + "1,0\n0,1\n" * 200, "1,maybe", 400, "b has 'maybe'"),
        ("a,b\n" + "1,0\n0,1\n" * 50, "1", 100, "expected 2 cells, and found 1"),
        (TILL, "100,a,b,1", 0, "expected 3 cells, and found 4"),
        (TILL, ",a,1", 0, "key in column order is missing"),
        (TILL, "100,a,two", 99, "'two' in column qty is not a number"),
        (TILL, "100,a,", 99, "quantity in column qty is missing"),
        ('["a"]\n\n' * 100, '["a"', 100, "not a whole JSON value"),
        ('["a"]\n' * 100, '"a"', 100, "one JSON list a line"),
        ('["a"]\n' * 100, "[1.5]", 100, "an item is an integer or a text"),
        ("[1]\n" * 100, "[true]", 100, "an item is an integer or a text"),
        ('{"items": ["a"]}\n' * 100, '{"items": [}', 100, "not a whole JSON value"),
        ('{"items": ["a"]}\n' * 100, '{"items": []} {}', 100, "one JSON object a line"),
        ('{"items": ["a"]}\n' * 100, '{"items": ["\\udc00"]}', 100, "lone surrogate"),
        (ARFF, "f,1", 100, "'f' is not a value of the attribute a"),
        (ARFF, "t,much", 100, "--ignore b"),
        (ARFF, "t,1,{5}", 100, "instance weight"),
        (ARFF, "{0 t}, {0.5}", 100, "instance weight"),
        (ARFF, "t", 100, "expected 2 values"),
        (ARFF, "{2 t}", 100, "from 0 to 1"),
    ],
    ids=lambda value: str(value)[:20],
)
@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_malformed_row(request, save, is_chunked, good, bad, n_before, cause):
    if is_chunked:
        request.getfixturevalue("tiny_chunks")
    path = save(f"{good}{bad}\n".encode(errors="surrogateescape"))
    before, message = until_error(incmine.read_transactions(path))
    assert message.startswith(f"{path}, line {good.count(chr(10)) + 1}: ")
    assert cause in message
    assert len(before) == n_before


@pytest.mark.parametrize(
    ("text", "asked", "answer", "expected"),
    [
        ("1 2 3 4 5 6\n", "--format zaki", {"format": "zaki"}, [{4, 5, 6}]),
        ("0,1\n1,\n", "--no-header", {"header": False}, [{0, 1}, {1}]),
        ("0,1\n1,\n", "--header", {"header": True}, [{1}]),
        ("1,a\n1,b\n2,a\n", "--key 1", {"key": 1, "item": 2}, [{"a", "b"}, {"a"}]),
        ("2,a\n1,b\n2,c\n", "--key 1", {"key": 1}, [{"a", "c"}, {"b"}]),
        ("1 5\n1 6\n2 5\n2 7\n3 8\n3 9\n", "--key 1", {"key": 1}, [{5, 6}, {5, 7}, {8, 9}]),
        ("Bon,Ware\n1,a\n1,b\n2,a\n", "--key", {"key": "Bon"}, [{"a", "b"}, {"a"}]),
        ("order,sku,description\n1,7,a\n", "sku or description", {"item": "sku"}, [{7}]),
        ("id,item,size\n1,a,S\n2,b,S\n3,c,L\n", "--key", {"key": "size"}, [{"a", "b"}, {"c"}]),
        ("0,1,1\n1,0,0\n", "--no-header", {"format": "onehot", "header": False}, [{2, 3}, {1}]),
        (
            "Sales\n\n" + "a,b\nb\n" * 3,
            "--skip-lines 2",
            {"skip_lines": 2},
            [{"a", "b"}, {"b"}] * 3,
        ),
        *(
            (
                f"{title}\n" + "a,b\nb\n" * 3,
                "--skip-lines 1",
                answer,
                [*first, *[{"a", "b"}, {"b"}] * 3],
            )
            for title in ("Sales", "week 9 of 2024", "shop: leeds")
            for answer, first in (({"skip_lines": 1}, []), ({"format": "baskets"}, [{title}]))
        ),
        (
            "a,1,\nb,2,c\na,3,d\n",
            "--format baskets",
            {"format": "baskets"},
            [{"a", 1}, {"b", 2, "c"}, {"a", 3, "d"}],
        ),
        ("order,item\n1,a|b\n2,c\n", "--item-sep", {"item_separator": "|"}, [{"a", "b"}, {"c"}]),
        (
            "Nr,a,b\n1,0,1\n2,1,0\n3,1,1\n4,0,1\n",
            "--format",
            {"ignore": "Nr"},
            [{"b"}, {"a"}, {"a", "b"}, {"b"}],
        ),
    ],
)
def test_an_ambiguous_file(save, text, asked, answer, expected):
    path = save(text)
    with pytest.raises(incmine.InputError, match=asked):
        read(path)
    assert read(path, **answer) == expected


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (b"PK\x03\x04 sheet", {}, "save it as CSV"),
        (b"PAR1 and no more", {}, "damaged or cut short"),
        ("a,b\n".encode("utf-16"), {}, "--encoding"),
        (TILL + "Total,,100\n", {}, "line 102: a row of totals"),
        (TILL, {"key": "receipt"}, "no column 'receipt' for --key .* order, item, qty"),
        ("7,8.0\n5,6.0\n6,\n", {}, "both 6 and 6.0"),
        ('// baskets\n["a"]\n', {}, "line 1: .* not JSON Lines"),
        ("Datum,order,item\n1.2.2024,1,a\n2.2.2024,1,b\n", {}, "--key Datum,order"),
        pytest.param("a," * 100_001, {}, "at most 100,000 columns", id="too wide"),
        ("1 2\n3\n", {"time": True}, "no times"),
        ("1 2\n3\n", {"format": "fimi", "key": 1}, "no column for --key"),
        ("[\n[1],\n[2\n", {}, "line 4: this is not one JSON array"),
        ("@relation r\n@attribute a {t}\nt\n", {}, "line 3: expected"),
    ],
)
def test_an_unreadable_file(save, content, options, cause):
    with pytest.raises(incmine.InputError, match=cause):
        read(save(content), **options)


def test_a_missing_file_fails_at_the_call(tmp_path):
    with pytest.raises(incmine.InputError, match=r"nowhere\.dat: No such file"):
        incmine.read_transactions(tmp_path / "nowhere.dat")
    with pytest.raises(incmine.InputError, match="is a folder"):
        incmine.read_transactions(tmp_path)


@pytest.mark.parametrize(
    "option", ["format", "date_order", "timezone", "group_by_time", "max_items", "encoding"]
)
def test_a_bad_option_is_named(option):
    with pytest.raises(incmine.ParameterError, match=option):
        incmine.read_transactions("-", **{option: "nonsense"})
