"""`split=` gives one item to the transactions that meet a condition, and its column no other."""

import json
import random

import pandas as pd
import pytest

import incmine
from incmine.cli.reading import Reading
from incmine.cli.splitting import with_split
from reading import read, sets

STATUSES = [200, 200, 500, 503, None, 200, 404, 500] * 5
EVENTS = [
    {"http": {"Status": status}, "os": "ab"[n % 2], "zone": "xyz"[n % 3], "app": "pq"[n % 5 > 1]}
    for n, status in enumerate(STATUSES)
]
TILL = """Date,Receipt,Item,Shop,Qty
2024-03-01 23:59,1,tea,north,1
2024-03-02 00:01,1,jam,north,1
2024-03-02 10:00,2,tea,south,1
2024-03-02 10:00,2,bun,south,-1
2024-03-03 10:00,3,bun,north,-1
2024-03-03 23:30,4,bun,north,1
"""


def holders(path, split, **options):
    baskets = read(path, split=split, **options)
    return [split in basket for basket in baskets], [basket - {split} for basket in baskets]


@pytest.mark.parametrize("options", [{}, {"ignore": "http"}, {"bins": "http.Status=300,"}])
@pytest.mark.parametrize("kind", ["jsonl", "csv", "frame"])
@pytest.mark.parametrize(
    ("values", "meets"),
    [
        ("=500", lambda status: status == 500),
        ("=500,503", lambda status: status in (500, 503)),
        ("!=200", lambda status: status != 200),
        ("=", lambda status: status is None),
    ],
)
def test_the_mark_is_on_the_rows_that_where_keeps(save, kind, options, values, meets):
    frame = pd.json_normalize(EVENTS)
    text = "\n".join(map(json.dumps, EVENTS)) if kind == "jsonl" else frame.to_csv(index=False)
    source = frame if kind == "frame" else save(text)
    options = options | {"format": "categorical"}
    holds, others = holders(source, f"HTTP.status{values}", **options)
    assert holds == list(map(meets, STATUSES))
    assert sum(holds) == len(read(source, where=f"HTTP.status{values}", **options))
    assert others == read(source, format="categorical", ignore="http")


def test_the_column_still_counts_in_the_guess(save):
    path = save("sky,wind,play\n" + "sun,weak,good\nrain,weak,bad\nsun,strong,bad\n" * 3)
    assert read(path, split="Play=good")[:2] == [
        {"sky=sun", "wind=weak", "Play=good"},
        {"sky=rain", "wind=weak"},
    ]


def test_a_bin_can_be_named(save):
    path = save("age,town\n12,north\n25,north\n70,south\n")
    assert holders(path, "age=[18, 65)", bins="age=18,65")[0] == [False, True, False]


@pytest.mark.parametrize("layout", [None, "onehot"])
def test_a_one_hot_table_may_have_a_label(save, layout):
    path = save("tea,jam,bun,group\n1,0,1,old\n0,1,0,new\n1,1,0,old\n0,0,1,new\n")
    holds, others = holders(path, "group=new", format=layout)
    assert holds == [False, True, False, True]
    assert others == [{"tea", "bun"}, {"jam"}, {"tea", "jam"}, {"bun"}]


def test_a_one_hot_column_does_not_come_back_as_its_name(save):
    path = save("tea,jam,bun\n1,0,1\n0,1,0\n1,1,0\n")
    assert read(path, split="tea=0") == [{"bun"}, {"jam", "tea=0"}, {"jam"}]


@pytest.mark.parametrize(
    ("split", "holds", "others"),
    [
        ("shop=north", [True, False, True], [{"tea", "jam"}, {"tea"}, {"bun"}]),
        ("Item=jam,bun", [True, False, True], [{"tea"}, {"tea"}, set()]),
        ("Item!=jam", [False, True, True], [{"tea"}, {"tea"}, {"bun"}]),
        ("weekday=SAT,sunday", [False, True, True], [{"tea", "jam"}, {"tea"}, {"bun"}]),
        ("Weekday!=sa", [True, False, True], [{"tea", "jam"}, {"tea"}, {"bun"}]),
    ],
)
def test_a_receipt_has_a_value_if_any_row_that_was_bought_has_it(save, split, holds, others):
    assert holders(save(TILL), split, timezone="Asia/Tokyo") == (holds, others)


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_receipts_across_chunks_and_out_of_order(save, tiny_chunks, is_shuffled):
    rng = random.Random(1)
    rows = [(n // 4, f"item{rng.randrange(9)}", rng.choice("aaaab")) for n in range(400)]
    if is_shuffled:
        rng.shuffle(rows)
    path = save("Receipt,Item,Aisle\n" + "".join("{},{},{}\n".format(*row) for row in rows))
    with_b = {receipt for receipt, _, aisle in rows if aisle == "b"}
    expected = [receipt not in with_b for receipt in dict.fromkeys(row[0] for row in rows)]
    assert holders(path, "aisle!=b") == (expected, read(path))


def test_a_column_of_weekdays_is_used_before_the_times(save):
    path = save("Receipt,Item,weekday\n1,tea,Saturday\n2,jam,MON\n3,tea,sun\n")
    assert holders(path, "weekday=sat,sun")[0] == [True, False, True]


def test_every_part_of_a_long_transaction_is_marked(save):
    baskets = read(save(TILL), split="Shop=north", max_items=1)
    assert baskets[:3] == [{"tea", "Shop=north"}, {"jam", "Shop=north"}, {"tea"}]


@pytest.mark.parametrize(
    "text",
    [
        "s=1,tea\ns=2,jam\ntea\n",
        '["s=1", "tea"]\n["s=2", "jam"]\n["tea"]\n',
        '{"items": ["s=1", "tea"]}\n{"items": ["s=2", "jam"]}\n{"items": ["tea"]}\n',
    ],
)
def test_without_such_a_column_the_values_are_in_the_items(save, text):
    assert read(save(text), split="s!=2") == [{"tea", "s!=2"}, {"jam"}, {"tea", "s!=2"}]


@pytest.mark.parametrize("rows", ["t,no\n?,yes\nt,yes\n", "{0 t}\n{1 yes}\n{0 t, 1 yes}\n"])
def test_arff(save, rows):
    path = save(f"@relation r\n@attribute tea {{t}}\n@attribute back {{no,yes}}\n@data\n{rows}")
    assert read(path, split="back=no") == [{"tea", "back=no"}, set(), {"tea"}]


def test_a_field_that_comes_late(save):
    events = [{"items": ["tea"]}] * 400 + [{"items": ["jam"], "error": "disk"}]
    holds, _ = holders(save("\n".join(map(json.dumps, events))), "error!=")
    assert holds == [False] * 400 + [True]


def test_what_is_not_there_is_named(save):
    reader = incmine.read_transactions(save(TILL), split="Shop=nort,south")
    list(reader)
    assert "'nort' never occurred in Shop; did you mean 'north'?" in reader.description
    assert "'south'" not in reader.description
    with pytest.raises(incmine.InputError, match=r"no column 'Shpo' for --split.*Item, Shop"):
        read(save(TILL), split="Shpo=north")
    with pytest.raises(incmine.ParameterError, match=r"--split .* is COLUMN=VALUE"):
        read(save(TILL), split="Qty>=2")


def test_the_flag_is_a_condition_or_an_item(save):
    reading = Reading(("-",), {"ignore": ("id",)})
    assert with_split(reading, "milk") == (reading, "milk")
    marking, item = with_split(Reading((save('["39", "007"]\n[39]\n[7]\n'),), {}), "39")
    assert (sets(marking.open()), item) == ([{39, "007"}, {39}, {7}], 39)
    marking, item = with_split(reading, " status!=200")
    assert marking.options == {"ignore": ("id",), "split": item}
    assert item == "status!=200"
