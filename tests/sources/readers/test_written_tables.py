"""What pandas and Polars write is read right, or refused with advice that leads to the answer."""

import os
import random
import re

import pandas as pd
import polars as pl
import pytest

import incmine
from reading import read

N_SEEDS = int(os.environ.get("INCMINE_SEEDS", "2"))
WORDS = ["tea", "jam", "whole milk", "crème", "rolls, buns", "store", "cart", "oat", "rye"]


def some_baskets(rng):
    items = rng.choice([WORDS, [3, 17, 39, 48, 512, 70_000, 81, 95]])
    return [rng.sample(items, rng.randint(1, 4)) for _ in range(rng.choice([6, 25, 60]))]


# Each layout gives its columns, the right transactions, and what its owner would answer if asked.


def long(rng):
    baskets = some_baskets(rng)
    key, item = rng.choice([("Receipt", "Item"), ("order_id", "sku"), ("Bon", "Ware")])
    spelled = rng.choice([int, "R{}".format])
    rows = [(spelled(n), x) for n, basket in enumerate(baskets, 101) for x in basket]
    columns = {key: [n for n, _ in rows], item: [x for _, x in rows]}
    if rng.random() < 0.5:
        columns["Preis"] = [rng.randrange(100, 999) / 100 for _ in rows]
    return columns, baskets, {"key": key, "item": item}


def one_hot(rng):
    baskets, kind = some_baskets(rng), rng.choice([int, bool, float])
    items = dict.fromkeys(x for basket in baskets for x in basket)
    columns = {
        f"{x}s": [kind(x in basket) for basket in baskets]
        for x in items
        if x not in ("store", "cart")
    }
    expected = [[f"{x}s" for x in basket if f"{x}s" in columns] for basket in baskets]
    return columns, expected, {"format": "onehot"}


def slots(rng):
    baskets = some_baskets(rng)
    name = rng.choice(["Item {}", "V{}"])
    columns = {
        name.format(n + 1): [b[n] if n < len(b) else None for b in baskets] for n in range(4)
    }
    return columns, baskets, {"format": "baskets"}


def joined(rng):
    baskets = [[str(x).replace(",", "") + "s" for x in basket] for basket in some_baskets(rng)]
    baskets[0] = baskets[1] = baskets[2] = ["teas", "jams"]
    name, mark = rng.choice(["items", "basket", "Waren"]), rng.choice(";|,")
    columns = {"id": list(range(1, len(baskets) + 1)), name: list(map(mark.join, baskets))}
    return columns, baskets, {"item": name, "item_separator": mark}


def categorical(rng):
    choices = {
        "region": ["north", "south", "east"],
        "smoker": ["yes", "no", "unknown"],
        "cyclist": ["yes", "no"],
        "rooms": [1, 2, 3, None],
        "alone": [True, False],
        "plan": ["gold", "basic", None],
    }
    names = ["region", *rng.sample(list(choices)[1:], rng.randint(1, 5))]
    n_rows = rng.choice([8, 25, 60])
    columns = {name: rng.choices(choices[name], k=n_rows) for name in names}
    expected = [
        [
            f"{name}={str(columns[name][n]).lower()}"
            for name in names
            if columns[name][n] is not None
        ]
        for n in range(n_rows)
    ]
    return columns, expected, {"format": "categorical"}


def measured(rng):
    columns, expected, answer = categorical(rng)
    ages = [age + 0.5 for age in rng.sample(range(10, 99), len(expected))]
    lows = [sorted(ages)[len(ages) * part // 4] for part in (1, 2, 3)]
    for basket, age in zip(expected, ages, strict=True):
        basket.append(f"age in quarter {sum(age >= low for low in lows)}")
    return {"age": ages} | columns, expected, answer


def by_quarter(baskets):
    """Bins by their rank, since an edge may be any number between two neighbouring values."""
    bins = {x for basket in baskets for x in basket if re.match(r"age=[(\[]", str(x))}
    ranked = sorted(bins, key=lambda name: float(name[5:].partition(",")[0]))
    return [{f"age in quarter {ranked.index(x)}" if x in bins else x for x in b} for b in baskets]


def written(columns, folder):
    frame, table = pd.DataFrame(columns), pl.DataFrame(columns, strict=False)
    shuffled = frame.set_axis(random.Random(0).sample(range(5 * len(frame)), len(frame)))
    writers = {
        "pandas.csv": lambda path: frame.to_csv(path, index=False),
        "index.csv": frame.to_csv,
        "shuffled index.csv": shuffled.to_csv,
        "pandas.xlsx": lambda path: frame.to_excel(path, index=False),
        "index.xlsx": frame.to_excel,
        "pandas.jsonl": lambda path: frame.to_json(path, orient="records", lines=True),
        "index.jsonl": lambda path: frame.reset_index().to_json(path, orient="records", lines=True),
        "pandas.parquet": lambda path: frame.to_parquet(path, index=False),
        "index.parquet": lambda path: shuffled.to_parquet(path, index=True),
        "polars.csv": table.write_csv,
        "polars index.csv": table.with_row_index().write_csv,
        "polars.xlsx": table.write_excel,
        "polars.jsonl": table.write_ndjson,
        "polars.parquet": table.write_parquet,
        "polars index.parquet": table.with_row_index().write_parquet,
    }
    yield from (("pandas", frame), ("Polars", table))
    for name, write in writers.items():
        write(folder / name)
        yield name, folder / name


@pytest.mark.parametrize("seed", range(N_SEEDS))
@pytest.mark.parametrize("layout", [long, one_hot, slots, joined, categorical, measured])
def test_read_right_or_refused_with_advice_that_works(tmp_path, layout, seed):
    columns, expected, answer = layout(random.Random(seed))
    for name, source in written(columns, tmp_path):
        options = {}
        while True:
            try:
                found = read(source, **options)
                break
            except incmine.InputError as error:
                asked = {option for option in answer if f"({option}=" in str(error)} - set(options)
                assert asked, (name, str(error))
                options |= {option: answer[option] for option in asked}
        assert by_quarter(found) == list(map(set, expected)), (name, options)
        assert read(source, **answer) == found, name
