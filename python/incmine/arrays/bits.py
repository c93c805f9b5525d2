"""Machine operations on 64-bit words that numba does not offer.

Each is written twice. The plain function says what it does, and runs when the JIT is off. The
function after it emits the instructions that stand for it in a compiled kernel.

The vector operations work on `LANES` adjacent int64 entries. LLVM turns them into the widest
instructions that the processor has; its own vectoriser leaves loops as short as ours scalar.
Compiled, none of them checks bounds.
"""

from collections.abc import Callable
from functools import wraps
from threading import Lock
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from incmine.arrays.jit import Array

LANES = 8
NARROW_LANES = 16
_WORD = ir.IntType(64)
_VECTOR = ir.VectorType(_WORD, LANES)
_CLAIMING = Lock()


def _compiles(
    plain: Callable[..., Any], returns: Any, dtypes: tuple[Any, ...] = (types.int64,)
) -> Callable[[Callable[..., Any]], None]:
    """Have kernels use `emit(builder, *arguments)` for `plain`.

    It gets arrays as pointers and numbers as words.
    """

    def register(emit: Callable[..., Any]) -> None:
        @wraps(plain)  # numba reads the parameters from it
        def result_type(*kinds: Any) -> Any:
            arrays = (kind for kind in kinds if isinstance(kind, types.Array))
            is_readable = all(kind.layout == "C" and kind.dtype in dtypes for kind in arrays)
            return returns if is_readable else None  # None is a typing error

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            arguments = [
                context.make_array(kind)(context, builder, value).data
                if isinstance(kind, types.Array)
                else context.cast(builder, value, kind, types.int64)
                for kind, value in zip(signature.args, values, strict=True)
            ]
            return emit(builder, *arguments) or context.get_dummy_value()

        type_callable(plain)(lambda _: result_type)
        lower_builtin(plain, types.VarArg(types.Any))(generate)

    return register


def _unsigned(word: int) -> int:
    return int(word) % 2**64


def _int64(number: Any) -> Any:
    """Results are numpy's integers, so that `1 << 63` wraps around as it does when compiled."""
    return np.int64(number)


def _lanes(array: Array, at: int) -> Array:
    """A view of the lanes, with `at` counted through all axes."""
    return np.asarray(array).reshape(-1)[at : at + LANES].reshape(LANES)


def _address(builder: Any, array: Any, at: Any) -> Any:
    return builder.bitcast(builder.gep(array, [at]), _VECTOR.as_pointer())


def _load(builder: Any, array: Any, at: Any) -> Any:
    return builder.load(_address(builder, array, at), align=8)


def _store(builder: Any, array: Any, at: Any, vector: Any) -> None:
    builder.store(vector, _address(builder, array, at), align=8)


def _spread(builder: Any, word: Any, kind: ir.VectorType = _VECTOR) -> Any:
    first = builder.insert_element(kind(None), word, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), kind.count)(None))


def _popcounts(builder: Any, vector: Any) -> Any:
    kind = ir.FunctionType(_VECTOR, [_VECTOR])
    count = cgutils.get_or_insert_function(builder.module, kind, f"llvm.ctpop.v{LANES}i64")
    return builder.call(count, [vector])


def popcount(word: int) -> int:
    """The number of set bits."""
    return _int64(_unsigned(word).bit_count())


@_compiles(popcount, types.int64)
def _popcount(builder: Any, word: Any) -> Any:
    return builder.ctpop(word)


def lowest_bit(word: int) -> int:
    """The position of the lowest set bit; 64 if there is none."""
    return popcount(~int(word) & (int(word) - 1))


@_compiles(lowest_bit, types.int64)
def _lowest_bit(builder: Any, word: Any) -> Any:
    return builder.cttz(word, ir.IntType(1)(0))


def highest_bit(word: int) -> int:
    """The position of the highest set bit; -1 if there is none."""
    return _int64(_unsigned(word).bit_length() - 1)


@_compiles(highest_bit, types.int64)
def _highest_bit(builder: Any, word: Any) -> Any:
    return builder.sub(_WORD(63), builder.ctlz(word, ir.IntType(1)(0)))


def claim(owners: Array, at: int, owner: int) -> bool:
    """Atomically set `owners[at]` to `owner` if it is 0. True if `owner` now has it."""
    with _CLAIMING:
        owners[at] = owners[at] or owner
        return bool(owners[at] == owner)


@_compiles(claim, types.boolean)
def _claim(builder: Any, owners: Any, at: Any, owner: Any) -> Any:
    swap = builder.cmpxchg(builder.gep(owners, [at]), _WORD(0), owner, "monotonic")
    had_it = builder.icmp_signed("==", builder.extract_value(swap, 0), owner)
    return builder.or_(builder.extract_value(swap, 1), had_it)


def add_overlaps(sums: Array, to: int, words: Array, at: int, mask: int, shift: int) -> None:
    """In each lane, add the number of bits that `words[at]` shares with `mask` to `sums[to]`."""
    _lanes(sums, to)[:] += [popcount(word) << shift for word in _lanes(words, at) & mask]


@_compiles(add_overlaps, types.void)
def _add_overlaps(
    builder: Any, sums: Any, to: Any, words: Any, at: Any, mask: Any, shift: Any
) -> None:
    overlap = builder.and_(_load(builder, words, at), _spread(builder, mask))
    counts = builder.shl(_popcounts(builder, overlap), _spread(builder, shift))
    _store(builder, sums, to, builder.add(_load(builder, sums, to), counts))


def mark_overlaps(marks: Array, to: int, words: Array, at: int, mask: int, base: int) -> None:
    """In each lane, mark the lowest bit that `words[at]` shares with `mask`, if there is one."""
    for lane, overlap in enumerate(_lanes(words, at) & mask):
        if overlap:
            _lanes(marks, to)[lane] = base + lowest_bit(overlap)


@_compiles(mark_overlaps, types.void)
def _mark_overlaps(
    builder: Any, marks: Any, to: Any, words: Any, at: Any, mask: Any, base: Any
) -> None:
    overlap = builder.and_(_load(builder, words, at), _spread(builder, mask))
    below = builder.and_(builder.not_(overlap), builder.sub(overlap, _VECTOR([1] * LANES)))
    mark = builder.add(_spread(builder, base), _popcounts(builder, below))
    is_empty = builder.icmp_signed("==", overlap, _VECTOR(None))
    _store(builder, marks, to, builder.select(is_empty, _load(builder, marks, to), mark))


def lanes_reaching(values: Array, at: int, least: int) -> int:
    """A word with bit i set where `values[at + i] >= least`."""
    return _int64(np.sum(1 << np.flatnonzero(_lanes(values, at) >= least)))


@_compiles(lanes_reaching, types.int64)
def _lanes_reaching(builder: Any, values: Any, at: Any, least: Any) -> Any:
    reached = builder.icmp_signed(">=", _load(builder, values, at), _spread(builder, least))
    return builder.zext(builder.bitcast(reached, ir.IntType(LANES)), _WORD)


def copy_lanes(target: Array, to: int, source: Array, at: int) -> None:
    """In each lane, copy `source[at]` to `target[to]`."""
    _lanes(target, to)[:] = _lanes(source, at)


@_compiles(copy_lanes, types.void)
def _copy_lanes(builder: Any, target: Any, to: Any, source: Any, at: Any) -> None:
    _store(builder, target, to, _load(builder, source, at))


def copy_tagged(target: Array, to: int, source: Array, at: int, tag: int) -> None:
    """As `copy_lanes`, from uint32 and with the bits of `tag` set.

    Lanes past the end of `source` get any value. Compiled, they are read, so the memory must exist.
    """
    values = source[at : at + LANES].astype(np.int64)
    _lanes(target, to)[: len(values)] = values | tag


@_compiles(copy_tagged, types.void, (types.int64, types.uint32))
def _copy_tagged(builder: Any, target: Any, to: Any, source: Any, at: Any, tag: Any) -> None:
    narrow = ir.VectorType(ir.IntType(32), LANES).as_pointer()
    values = builder.load(builder.bitcast(builder.gep(source, [at]), narrow), align=4)
    _store(builder, target, to, builder.or_(builder.zext(values, _VECTOR), _spread(builder, tag)))


def clear_lanes(values: Array, at: int) -> None:
    """In each lane, set `values[at]` to 0."""
    _lanes(values, at)[:] = 0


@_compiles(clear_lanes, types.void)
def _clear_lanes(builder: Any, values: Any, at: Any) -> None:
    _store(builder, values, at, _VECTOR(None))


def lanes_below(values: Array, at: int, limit: int) -> Any:
    """A word with bit i set where `values[at + i] < limit`, for `NARROW_LANES` of uint32.

    Only values and limits below 2³¹ are compared rightly.
    """
    return np.sum(1 << np.flatnonzero(np.asarray(values)[at : at + NARROW_LANES] < limit))


@_compiles(lanes_below, types.int64, (types.uint32,))
def _lanes_below(builder: Any, values: Any, at: Any, limit: Any) -> Any:
    narrow = ir.VectorType(ir.IntType(32), NARROW_LANES)
    lanes = builder.load(builder.bitcast(builder.gep(values, [at]), narrow.as_pointer()), align=4)
    limits = _spread(builder, builder.trunc(limit, narrow.element), narrow)
    below = builder.icmp_signed("<", lanes, limits)
    return builder.zext(builder.bitcast(below, ir.IntType(NARROW_LANES)), _WORD)


def fold_lanes(sums: Array, masks: Array, to: int, at: int) -> None:
    """In each lane, add `sums[at]` to `sums[to]`, and intersect `masks[to]` with `masks[at]`."""
    _lanes(sums, to)[:] += _lanes(sums, at)
    _lanes(masks, to)[:] &= _lanes(masks, at)


@_compiles(fold_lanes, types.void)
def _fold_lanes(builder: Any, sums: Any, masks: Any, to: Any, at: Any) -> None:
    for array, combine in (sums, builder.add), (masks, builder.and_):
        _store(builder, array, to, combine(_load(builder, array, to), _load(builder, array, at)))


def fold_within(sums: Array, masks: Array, at: int) -> None:
    """As `fold_lanes`, into each lane from all those whose number has the bits of its own."""
    for bit in 1, 2, 4:
        lower = np.flatnonzero(np.arange(LANES) & bit == 0)
        _lanes(sums, at)[lower] += _lanes(sums, at)[lower + bit]
        _lanes(masks, at)[lower] &= _lanes(masks, at)[lower + bit]


@_compiles(fold_within, types.void)
def _fold_within(builder: Any, sums: Any, masks: Any, at: Any) -> None:
    for array, combine, neutral in (sums, builder.add, 0), (masks, builder.and_, -1):
        vector = _load(builder, array, at)
        for bit in 1, 2, 4:
            picks = [LANES if lane & bit else lane + bit for lane in range(LANES)]
            order = ir.VectorType(ir.IntType(32), LANES)(picks)
            upper = builder.shuffle_vector(vector, _VECTOR([neutral] * LANES), order)
            vector = combine(vector, upper)
        _store(builder, array, at, vector)


def prefetch(values: Array, at: int) -> None:
    """Ask for `values[at]` to be brought into the cache. It need not exist."""


@_compiles(prefetch, types.void, (types.int64, types.uint32))
def _prefetch(builder: Any, values: Any, at: Any) -> None:
    address = builder.bitcast(builder.gep(values, [at]), cgutils.voidptr_t)
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(fetch, [address, *map(cgutils.int32_t, (0, 3, 1))])  # to read, soon, as data
