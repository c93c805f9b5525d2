"""Machine operations on 64-bit words that numba does not offer. Only kernels can call them.

The vector operations work on `LANES` adjacent int64 entries. LLVM turns them into the widest
instructions that the processor has; its own vectoriser leaves loops as short as ours scalar.
None of them checks bounds.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 8
_WORD = ir.IntType(64)
_VECTOR = ir.VectorType(_WORD, LANES)


def _operation(
    returns: Any, dtypes: tuple[Any, ...] = (types.int64,)
) -> Callable[[Callable[..., Any]], Any]:
    """Make an intrinsic of `emit(builder, *arguments)`: arrays as pointers, numbers as words."""

    def decorate(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            values = cgutils.unpack_tuple(builder, packed[0])
            arguments = [
                context.make_array(kind)(context, builder, value).data
                if isinstance(kind, types.Array)
                else context.cast(builder, value, kind, types.int64)
                for kind, value in zip(signature.args[0], values, strict=True)
            ]
            return emit(builder, *arguments) or context.get_dummy_value()

        def resolve(_: Any, *arguments: Any) -> Any:
            for kind in arguments:
                if isinstance(kind, types.Array) and (
                    kind.layout != "C" or kind.dtype not in dtypes
                ):
                    return None  # a typing error, where the lanes would be misread
            return returns(types.StarArgTuple.from_types(arguments)), generate

        return intrinsic(resolve)

    return decorate


def _lanes(builder: Any, array: Any, at: Any) -> Any:
    return builder.bitcast(builder.gep(array, [at]), _VECTOR.as_pointer())


def _load(builder: Any, array: Any, at: Any) -> Any:
    return builder.load(_lanes(builder, array, at), align=8)


def _spread(builder: Any, word: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), word, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _popcounts(builder: Any, vector: Any) -> Any:
    kind = ir.FunctionType(_VECTOR, [_VECTOR])
    count = cgutils.get_or_insert_function(builder.module, kind, f"llvm.ctpop.v{LANES}i64")
    return builder.call(count, [vector])


@_operation(types.int64)
def popcount(builder: Any, word: Any) -> Any:
    """The number of set bits."""
    return builder.ctpop(word)


@_operation(types.int64)
def lowest_bit(builder: Any, word: Any) -> Any:
    """The position of the lowest set bit; 64 if there is none."""
    return builder.cttz(word, ir.IntType(1)(0))


@_operation(types.int64)
def highest_bit(builder: Any, word: Any) -> Any:
    """The position of the highest set bit; -1 if there is none."""
    return builder.sub(_WORD(63), builder.ctlz(word, ir.IntType(1)(0)))


@_operation(types.boolean)
def claim(builder: Any, owners: Any, at: Any, owner: Any) -> Any:
    """Atomically set `owners[at]` to `owner` if it is 0. True if `owner` now has it."""
    swap = builder.cmpxchg(builder.gep(owners, [at]), _WORD(0), owner, "monotonic")
    had_it = builder.icmp_signed("==", builder.extract_value(swap, 0), owner)
    return builder.or_(builder.extract_value(swap, 1), had_it)


@_operation(types.void)
def add_overlaps(
    builder: Any, sums: Any, to: Any, words: Any, at: Any, mask: Any, shift: Any
) -> None:
    """In each lane: `sums[to] += popcount(words[at] & mask) << shift`."""
    overlap = builder.and_(_load(builder, words, at), _spread(builder, mask))
    counts = builder.shl(_popcounts(builder, overlap), _spread(builder, shift))
    total = builder.add(_load(builder, sums, to), counts)
    builder.store(total, _lanes(builder, sums, to), align=8)


@_operation(types.void)
def mark_overlaps(
    builder: Any, marks: Any, to: Any, words: Any, at: Any, mask: Any, base: Any
) -> None:
    """In each lane where `words[at] & mask` is not 0: `marks[to] = base + its lowest bit`."""
    overlap = builder.and_(_load(builder, words, at), _spread(builder, mask))
    below = builder.and_(builder.not_(overlap), builder.sub(overlap, _VECTOR([1] * LANES)))
    mark = builder.add(_spread(builder, base), _popcounts(builder, below))
    is_empty = builder.icmp_signed("==", overlap, _VECTOR(None))
    merged = builder.select(is_empty, _load(builder, marks, to), mark)
    builder.store(merged, _lanes(builder, marks, to), align=8)


@_operation(types.int64)
def lanes_reaching(builder: Any, values: Any, at: Any, least: Any) -> Any:
    """A word with bit i set where `values[at + i] >= least`."""
    reached = builder.icmp_signed(">=", _load(builder, values, at), _spread(builder, least))
    return builder.zext(builder.bitcast(reached, ir.IntType(LANES)), _WORD)


@_operation(types.void)
def copy_lanes(builder: Any, target: Any, to: Any, source: Any, at: Any) -> None:
    """In each lane: `target[to] = source[at]`."""
    builder.store(_load(builder, source, at), _lanes(builder, target, to), align=8)


@_operation(types.void, (types.int64, types.uint32))
def copy_tagged(builder: Any, target: Any, to: Any, source: Any, at: Any, tag: Any) -> None:
    """In each lane: `target[to] = tag | source[at]`, from a source of uint32."""
    narrow = ir.VectorType(ir.IntType(32), LANES).as_pointer()
    values = builder.load(builder.bitcast(builder.gep(source, [at]), narrow), align=4)
    tagged = builder.or_(builder.zext(values, _VECTOR), _spread(builder, tag))
    builder.store(tagged, _lanes(builder, target, to), align=8)


@_operation(types.void)
def clear_lanes(builder: Any, values: Any, at: Any) -> None:
    """In each lane: `values[at] = 0`."""
    builder.store(_VECTOR(None), _lanes(builder, values, at), align=8)
