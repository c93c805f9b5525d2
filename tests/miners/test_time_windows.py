"""Time windows against their definition."""

import random
import time as system_time
from datetime import UTC, date, datetime, timedelta
from itertools import count
from zoneinfo import ZoneInfo

import numpy as np
import pytest

import incmine
import naive
from helpers import baskets, data_file, itemsets, random_baskets, random_items

HOUR = 3600


def daily(**settings):
    defaults = {"min_count": 1, "window_size": 2, "segment_duration": "1d", "timezone": "UTC"}
    return incmine.ExactMiner(**defaults | settings)


def summary(result):
    return result.period, result.start, result.stop, result.closed().to_dict()


def random_events(rng):
    """Baskets with times in seconds: busy hours, empty ones, long gaps and some disorder."""
    items, events, now = random_items(rng, 5), [], rng.randrange(10**9)
    for basket in random_baskets(rng, rng.randint(1, 30), items):
        now += rng.choice([0, 0, 60, 600, 1800, HOUR, 3 * HOUR, 50 * HOUR, -now % HOUR])
        events.append((basket, now - rng.choice([0, 0, 0, 0, 1, 900, 2 * HOUR, 5 * HOUR])))
    return events


def sifted(events, allowance):
    """The events that count, the number that are dropped, and the number that still wait."""
    kept, n_dropped, held = [], 0, None
    for event in events:
        time, newest = event[1], max((time for _, time in kept), default=None)
        is_late = newest is not None and time // HOUR < (newest - allowance) // HOUR
        if is_late and len(kept) == 1 and not held and newest // HOUR > time // HOUR + 1:
            kept, n_dropped = [event], n_dropped + 1
            continue
        if held and not is_late:
            if time // HOUR < (held[1] - allowance) // HOUR:
                n_dropped += 1
            else:
                kept, newest = [*kept, held], held[1]
            held = None
        if is_late:
            n_dropped += 1
        elif kept and newest // HOUR < min(time // HOUR - 1, (time - allowance) // HOUR):
            held = event
        else:
            kept.append(event)
    return kept, n_dropped, int(held is not None)


def naive_hours(events, allowance):
    """The baskets of each hour, and the first hour that has not ended."""
    hours = {}
    for basket, time in events:
        hours.setdefault(time // HOUR, []).append(basket)
    return hours, (max(time for _, time in events) - allowance) // HOUR


def naive_closed(miner, segments):
    support, w = miner.min_support, miner.window_size
    window = [basket for segment in segments[-w:] for basket in segment]
    least = naive.threshold(naive.exactly(support), len(window))
    if miner.is_exact:
        return len(window), naive.closed(naive.frequent(window, least))
    vectors = naive.incmine_vectors(segments[-2 * w :], support, miner.relaxation_rate, w)
    return len(window), naive.closed({x: sum(v) for x, v in vectors.items() if sum(v) >= least})


@pytest.mark.parametrize("kind", [incmine.ExactMiner, incmine.IncMine])
def test_every_slide_and_tail_equal_the_definition_however_the_input_comes(kind):
    for seed in range(600):
        rng = random.Random(seed)
        events, allowance = random_events(rng), rng.choice([0, 0, 900, HOUR, 3 * HOUR])
        settings = {
            "min_support": rng.choice([0.1, 0.3, 0.6]),
            "window_size": rng.randint(1, 4),
            "segment_duration": "1h",
            "timezone": "UTC",
            "allowed_lateness": timedelta(seconds=allowance),
            "drop_late": True,
        }
        kept, n_dropped, n_held = sifted(events, allowance)
        hours, open_hour = naive_hours(kept, allowance)
        whole = kind(**settings)
        *slides, last = whole.slides(*zip(*events, strict=True))
        ends = [int(result.period[1].timestamp()) // HOUR for result in slides]
        w = whole.window_size
        assert ends == sorted({h + k + 1 for h in hours for k in range(w + 1) if h + k < open_hour})
        for end, result in zip(ends, slides, strict=True):
            segments = [hours.get(hour, []) for hour in range(min(hours), end)]
            expected = naive_closed(whole, segments)
            assert (result.n_transactions, result.closed().to_dict()) == expected
        newest, others = max(hours), [hour for hour in hours if hour < max(hours)]
        if len(hours[newest]) == 1 and newest > max([open_hour, *others]) + 1:
            n_held, newest = n_held + 1, max([open_hour - 1, *others])
        segments = [hours.get(hour, []) for hour in range(min(hours), newest + 1)]
        expected = naive_closed(whole, segments)
        assert not last.period or last.period[1] - last.period[0] <= timedelta(hours=w)
        assert (last.n_transactions, last.closed().to_dict()) == expected
        assert (whole.n_seen, whole.n_dropped, last.n_held) == (len(events), n_dropped, n_held)

        miner = kind(**settings)
        while rest := events[miner.n_seen : miner.n_seen + rng.randint(1, 6)]:
            if (way := rng.random()) < 0.4:
                miner.learn_one(*rest[0])
            elif way < 0.8:
                miner.learn_many((b for b, _ in rest), (time for _, time in rest))
            else:  # stopped at the first slide
                next(miner.steps(*zip(*rest, strict=True)), None)
            if rng.random() < 0.2:
                miner = incmine.from_bytes(miner.to_bytes())
            if rng.random() < 0.2:
                miner.result()
        assert (summary(miner.result()), miner.n_dropped) == (summary(last), n_dropped)


def test_thesis_table_4_1():
    miner = daily(min_count=2)
    days = [date(2012, 6, day) for day in (1, 1, 1, 2, 2, 3, 3, 3)]
    results = list(miner.slides(baskets("abcd, abcx, bcy, abc, abcd, abcd, az, abc"), days))
    assert results[1].closed().to_dict() == itemsets("abcd:2 abc:4 bc:5")
    miner.end_segment()
    assert miner.result().closed().to_dict() == itemsets("abcd:2 abc:4 a:5")
    assert "5 transactions (4 to 8) from 2012-06-02 until 2012-06-04 UTC" in repr(miner.result())


@pytest.mark.parametrize(
    ("zone", "first_day", "duration", "hours"),
    [
        ("Europe/Madrid", "2024-03-30", "1d", [24, 23, 24]),
        ("Europe/Madrid", "2024-10-26", "1d", [24, 25, 24]),
        ("Europe/Madrid", "2024-10-27", "2h", [2, 3, 2]),
        ("Europe/Madrid", "2024-03-31", "6h", [5, 6, 6]),
        ("Europe/Madrid", "2024-10-27", "1h", [1, 1, 1, 1, 1]),
        ("Europe/Madrid", "2024-03-25", "1w", [167, 168]),  # a Monday
        ("America/Sao_Paulo", "2018-11-03", "1d", [24, 23, 24]),  # skips its midnight
        ("America/Havana", "2023-11-04", "1d", [24, 25, 24]),  # repeats its midnight
        ("Asia/Kathmandu", "2024-01-01", "1h", [1, 1]),
        ("America/New_York", "1965-10-30", "1d", [24, 25, 24]),
    ],
)
def test_periods_follow_the_local_clock(zone, first_day, duration, hours):
    midnight = datetime.fromisoformat(first_day).replace(tzinfo=ZoneInfo(zone)).timestamp()
    times = midnight + 900 * np.arange(4 * sum(hours) + 1)
    miner = daily(window_size=1, segment_duration=duration, timezone=ZoneInfo(zone))
    *slides, _ = miner.slides([[1]] * len(times), times)
    assert [result.n_transactions / 4 for result in slides] == hours
    assert slides[0].period[0].timestamp() == midnight


@pytest.mark.skipif(not hasattr(system_time, "tzset"), reason="the zone cannot be set here")
def test_the_machines_zone_is_the_default_and_is_stored(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "Asia/Tokyo")
        system_time.tzset()
        miner = daily(timezone=None)
        miner.learn_one([1], "2024-03-01T20:00Z")
        saved = miner.to_bytes()
    system_time.tzset()
    miner = incmine.from_bytes(saved)
    text = miner.result().describe()
    assert miner.timezone == "Asia/Tokyo"
    assert "from 2024-03-02 until 2024-03-03 JST" in text


def test_times_of_every_kind_agree():
    pd, pa = pytest.importorskip("pandas"), pytest.importorskip("pyarrow")
    texts = ["2024-03-01 23:59:59.999", "2024-03-02 00:00:00.000", "2024-03-02 12:00:00.000"]
    naive_times = pd.Series(pd.to_datetime(texts))
    aware = naive_times.dt.tz_localize("Asia/Tokyo").dt.tz_convert("UTC")
    seconds = [moment.timestamp() for moment in aware]
    for times in texts, naive_times, naive_times.to_numpy(), aware, pa.array(aware), seconds:
        miner = daily(timezone="Asia/Tokyo")
        assert [r.n_transactions for r in miner.slides([[1]] * 3, times)] == [1, 3]


def test_a_long_gap_costs_w_slides():
    miner = daily(window_size=3, segment_duration="1s")
    results = miner.slides([[1], [2], [2]], ["1990-01-01", "2030-01-01", "2030-01-01"])
    assert [result.n_transactions for result in results] == [1, 1, 1, 0, 2]


def march(*days):
    return [f"2024-03-{day:02}" if isinstance(day, int) else day for day in days]


@pytest.mark.parametrize("kind", [incmine.ExactMiner, incmine.IncMine])
@pytest.mark.parametrize("at", [0, 1, 9])
def test_one_mistyped_year_is_named_and_the_mended_stream_goes_on(kind, at):
    times = march(1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 9, 10)
    typed = [*times[:at], times[at].replace("2024", "2042"), *times[at + 1 :]]
    whole, miner, dropping = (
        kind(0.1, window_size=7, segment_duration="1d", drop_late=drops) for drops in (0, 0, 1)
    )
    whole.learn_many([[1]] * 12, times)
    miner.learn_many([[1]] * (at + 1), typed[: at + 1])
    assert miner.result().n_transactions == min(max(at, 1), 7)
    assert ("transaction is left out" in miner.result().describe()) == (at > 0)
    miner = incmine.from_bytes(miner.to_bytes())
    with pytest.raises(incmine.InputError, match=rf"transaction {at + 1} .* its time is 2042-03"):
        miner.learn_one([1], typed[at + 1])
    assert miner.n_seen == at
    miner.learn_many([[1]] * (12 - at), times[at:])
    assert summary(miner.result()) == summary(whole.result())
    dropping.learn_many([[1]] * 12, typed)
    assert (dropping.n_dropped, dropping.result().n_transactions) == (1, 9 - (at == 9))


def test_one_transaction_within_the_lateness_does_not_move_what_is_read():
    miner = daily(allowed_lateness="3d")
    miner.learn_many([[1]] * 5, march(1, 1, 4, 1, 1))
    assert (miner.result().n_transactions, miner.result().n_held) == (4, 1)
    miner.learn_one([1], "2024-03-04")
    assert (miner.result().n_transactions, miner.result().n_held) == (2, 0)


def test_the_clock_can_be_advanced_without_a_transaction():
    miner = daily()
    assert not list(miner.advance("2024-03-01"))
    miner.learn_many([[1], [2]], march(1, 4))
    sizes = [miner.slide_result().n_transactions for _ in miner.advance("2024-03-03 12:00")]
    assert (sizes, miner.n_held) == ([1, 1], 1)
    sizes = [miner.slide_result().n_transactions for _ in miner.advance("2024-06-01")]
    assert (sizes, miner.n_held) == ([0, 1, 1, 0], 0)
    with pytest.raises(incmine.InputError, match="late"):
        miner.learn_one([1], "2024-05-31")


def test_incmine_does_not_search_in_a_gap(monkeypatch):
    merges, merge = [], incmine.miners.incmine.merge
    monkeypatch.setattr("incmine.miners.incmine.merge", lambda *a: merges.append(1) or merge(*a))
    miner = incmine.IncMine(window_size=2000, segment_duration="1s")
    miner.learn_many([[1], [1], [1]], [0, 1999, 1999])
    assert (miner.result().count([1]), len(merges)) == (3, 2)


@pytest.mark.parametrize(("duration", "size"), [("1w", 1), ("1d", 7)])
def test_the_last_week_of_the_bakery(duration, size):
    reader = incmine.read_transactions(data_file("BreadBasket_DMS.csv"), time=True, timezone="UTC")
    miner = daily(segment_duration=duration, window_size=size)
    miner.learn_many(reader)
    assert "390 transactions (9,142 to 9,531) from 2017-04-03 until 2017-04-10" in repr(
        miner.result()
    )
    assert miner.result().count(["Coffee", "Toast"]) == 17


def test_a_live_source_gets_its_slide_at_once():
    drawn = count()
    miner = daily(segment_duration="10s")
    result = next(miner.slides(([next(drawn)] for _ in count()), count()))
    assert (result.n_transactions, next(drawn)) == (10, 11)


def test_a_late_transaction_is_refused_and_nothing_is_lost():
    miner = daily(allowed_lateness="2h")
    times = ["2024-03-02 01:59", "2024-03-01 08:00", "2024-03-02 02:00", "2024-03-01 23:59"]
    with pytest.raises(incmine.InputError, match=r"transaction 4 .* 2024-03-01 23:59.* than 2h"):
        miner.learn_many([[1]] * 5, [*times, "2024-03-02"])
    with pytest.raises(incmine.InputError, match="late"):
        miner.learn_one([1], times[-1])
    assert miner.n_seen == miner.result().n_transactions == 3


def test_learning_goes_on_from_n_seen_after_the_memory_limit():
    stream = [b for batch in incmine.generate(900, n_items=40) for b in batch.to_lists()]
    times = np.arange(900) * 400
    settings = {"min_support": 0.02, "segment_duration": "1d", "allowed_lateness": "5h"}
    whole, miner = incmine.IncMine(**settings), incmine.IncMine(**settings, memory_limit=20_000)
    whole.learn_many(stream, times)
    n_failures = 0
    while miner.n_seen < 900:
        try:
            miner.learn_many(stream[miner.n_seen :], times[miner.n_seen :])
        except incmine.MemoryLimitError:
            miner.memory_limit *= 2
            n_failures += 1
    miner.memory_limit = whole.memory_limit
    assert n_failures > 1
    assert summary(miner.result()) == summary(whole.result())


@pytest.mark.parametrize(
    ("times", "message", "n_seen"),
    [
        (None, "needs a time for each", 0),
        ("2024-03-01", "one time for each", 0),
        ([0], "transaction 2: it has no time", 1),
        ([0, 1, 2], "more times than the 2", 2),
        ([0, "01/02/2024"], "transaction 2: a time is", 1),
        ([0, None], "transaction 2: a time is", 1),
        ([0, float("nan")], "transaction 2: a time is", 1),
        (np.array([0, "NaT"], "M8[s]"), "transaction 2: a time is", 1),
        ([0, 1.7e12], "transaction 2 .* seconds since 1970", 1),
        ([-1e30, 0], "transaction 1 .* seconds since 1970", 0),
    ],
)
def test_bad_times_are_named(times, message, n_seen):
    miner = daily(drop_late=True)
    with pytest.raises(incmine.InputError, match=message):
        miner.learn_many([[1], [2]], times)
    assert miner.n_seen == n_seen


@pytest.mark.parametrize(
    "settings",
    [
        {"segment_duration": "1 month"},
        {"segment_duration": "0s"},
        {"segment_duration": "999999w"},
        {"segment_duration": "1d", "segment_length": 1000},
        {"segment_duration": "1d", "timezone": "Mars/Olympus"},
        {"segment_duration": "1d", "allowed_lateness": 5},
        {"allowed_lateness": "1h"},
        {"drop_late": True},
    ],
)
def test_bad_settings_are_named(settings):
    with pytest.raises(incmine.ParameterError, match=list(settings)[-1]):
        incmine.IncMine(**settings)


def test_times_need_a_time_window():
    with pytest.raises(incmine.ParameterError, match="segment_duration"):
        incmine.IncMine().learn_one([1], datetime.now(UTC))
