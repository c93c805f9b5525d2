"""The true itemsets of the window that an evaluated miner reports on."""

from collections import deque

import incmine


class Reference:
    """Keeps the transactions of the miner's window, and mines them exactly.

    An `ExactMiner` follows a window of segments, so that a slide is cheap. Any window that it does
    not have, such as one that has shrunk on drift, is mined anew.
    """

    def __init__(self, miner: "incmine.Miner") -> None:
        self._miner = miner
        self._parts: deque[tuple[int, incmine.Batch]] = deque()  # each after so many transactions
        self._follower: incmine.ExactMiner | None = None
        self._start = 0  # of the follower's stream

    def keep(self, part: "incmine.Batch") -> None:
        """Take what the miner is about to learn."""
        start, stop = part.offsets[0], part.offsets[-1]
        copy = incmine.Batch(part.offsets - start, part.values[start:stop].copy(), part.labels)
        self._parts.append((self._miner.n_seen, copy))

    def result(self, reported: "incmine.Result") -> "incmine.Result":
        """The truth about the transactions that the miner's newest result covers."""
        while self._parts[0][0] + len(self._parts[0][1]) <= reported.start:
            self._parts.popleft()
        if self._miner.has_segments:
            true = self._follow(reported)
            if true.n_transactions == reported.n_transactions:
                return true
        return incmine.mine(
            self._since(reported.start),
            min_count=reported.min_count,
            max_length=reported.max_length,
            memory_limit=self._miner.memory_limit,
        )

    def _follow(self, reported: "incmine.Result") -> "incmine.Result":
        if self._follower is None:
            given = self._miner.parameters
            shared = "min_support", "min_count", "segment_length", "window_size", "max_length"
            self._follower = incmine.ExactMiner(**{x: given[x] for x in shared if x in given})
            self._start = reported.start
        self._follower.memory_limit = self._miner.memory_limit
        self._follower.learn_many(self._since(self._start + self._follower.n_seen))
        return self._follower.result()

    def _since(self, first: int) -> list["incmine.Batch"]:
        parts = []
        for start, part in reversed(self._parts):
            if start + len(part) <= first:
                break
            parts.append(part.slice(max(first - start, 0)))
        return parts[::-1]
