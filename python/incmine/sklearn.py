"""Itemsets as features for scikit-learn. It needs the extra `sklearn`."""

from typing import Any, Self

import numpy as np
from scipy.sparse import csr_matrix, issparse

from incmine.arrays.jit import Array
from incmine.arrays.rows import offsets_of
from incmine.base.errors import InputError, ParameterError
from incmine.base.parameters import DEFAULT_MEMORY_LIMIT
from incmine.data.batch import Batch, Item, as_item
from incmine.miners.exact import mine
from incmine.results.display import item_text
from incmine.results.matching import Matcher

try:
    from sklearn.base import BaseEstimator, TransformerMixin
    from sklearn.utils.validation import check_is_fitted
except ImportError as error:
    raise ImportError(
        "incmine.sklearn needs scikit-learn: pip install 'incmine[sklearn]'"
    ) from error

DEFAULT_TOP_K = 100
KINDS = ("closed", "frequent", "maximal")
Columns = list[Item | None]  # the item of each column of a one-hot table; None is padding


class ItemsetFeatures(TransformerMixin, BaseEstimator):
    """A column of 0 and 1 for each itemset of the training baskets: does a basket hold it?

    `X` has one basket a row: lists of items, a column of such lists, or a one-hot table.

    Args:
        min_support: The share of the training baskets that makes an itemset a feature.
        top_k: In place of a support, take so many itemsets, and any ties. With neither, it is 100.
        min_length: Leave out shorter itemsets.
        max_length: If given, only itemsets of at most this many items exist.
        kind: "closed", "frequent" or "maximal".
        sparse_output: Give a sparse matrix in place of an array.
        memory_limit: In bytes, or a text such as "4G".

    >>> features = ItemsetFeatures(0.5).fit([["a", "b"], ["a", "b"], ["a"], ["c"]])
    >>> features.get_feature_names_out().tolist(), features.transform([["a", "z"]]).tolist()
    (['a', 'a, b'], [[1, 0]])
    """

    def __init__(
        self,
        min_support: float | None = None,
        *,
        top_k: int | None = None,
        min_length: int = 1,
        max_length: int | None = None,
        kind: str = "closed",
        sparse_output: bool = False,
        memory_limit: int | str = DEFAULT_MEMORY_LIMIT,
    ) -> None:
        self.min_support, self.top_k, self.kind = min_support, top_k, kind
        self.min_length, self.max_length = min_length, max_length
        self.sparse_output, self.memory_limit = sparse_output, memory_limit

    def fit(self, X: Any, y: Any = None) -> Self:
        """Mine the baskets. The features are then in `itemsets_`."""
        if self.kind not in KINDS:
            raise ParameterError(f"kind is one of {', '.join(KINDS)}; got {self.kind!r}")
        top_k = DEFAULT_TOP_K if self.top_k is None and self.min_support is None else self.top_k
        columns = _columns(X)
        result = mine(
            _baskets(X, columns),
            self.min_support,
            top_k=top_k,
            min_length=None if top_k is None else self.min_length,
            max_length=self.max_length,
            memory_limit=self.memory_limit,
        )
        self.columns_ = columns
        self.itemsets_ = getattr(result, self.kind)().filter(min_length=self.min_length)
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        matcher = Matcher(self.itemsets_.rows, self.itemsets_.labels)
        baskets = _baskets(X, self.columns_)
        if not self.sparse_output:
            return matcher.matrix(baskets, self.memory_limit).view(np.int8)
        held = matcher.held(baskets, self.memory_limit)
        parts = np.ones(len(held.items)), held.items, held.offsets
        return csr_matrix(parts, (held.n_rows, len(self.itemsets_))).sorted_indices()

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The items of each feature. `input_features` names the columns of a one-hot table."""
        check_is_fitted(self)
        names: dict[Item | None, Item] = {}
        if input_features is not None and self.columns_ is not None:
            names = dict(zip(self.columns_, map(str, input_features), strict=True))
        itemsets = ([names.get(item, item) for item in x.items] for x in self.itemsets_)
        return np.array(list(map(item_text, itemsets)), object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array = tags.input_tags.string = tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = []
        return tags


def _columns(X: Any) -> Columns | None:
    """Those of `X`, if it is a one-hot table. Without names, they count from 0."""
    if hasattr(X, "columns"):
        is_lists = X.shape[1] == 1 and np.asarray(X).dtype == object
        return None if is_lists else list(map(as_item, getattr(X, "column_names", X.columns)))
    is_one_hot = issparse(X) or (_is_matrix(X) and np.isin(X, (0, 1)).all())
    return list(range(X.shape[1])) if is_one_hot else None


def _is_matrix(X: Any) -> bool:
    return issparse(X) or (isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind in "biuf")


def _baskets(X: Any, fitted: Columns | None) -> Any:
    """`X`, read in the way of the training rows, whose one-hot columns were `fitted`.

    A layout is never guessed anew, because two folds could be read in two ways.
    """
    is_frame = hasattr(X, "columns")
    if is_frame and (names := _columns(X)) is not None:
        is_by_place = fitted == list(range(len(names))) and set(names).isdisjoint(fitted)
        return _one_hot(np.asarray(X), fitted if fitted and is_by_place else names)
    if fitted is not None and _is_matrix(X):
        if X.shape[1] != len(fitted):
            raise InputError(f"the table has {X.shape[1]} columns, and had {len(fitted)} in fit")
        if not issparse(X):
            return _one_hot(X, fitted)
        rows = csr_matrix(X > 0)
        return Batch.from_codes(rows.indptr, rows.indices, fitted)
    if is_frame:
        return np.asarray(X)[:, 0]
    if not isinstance(X, np.ndarray) or X.dtype == bool:
        return X
    is_column = X.shape[1:] == (1,) and X.dtype == object
    if is_column and not isinstance(next(X.flat, ""), str | int):
        return X[:, 0]
    return X.tolist() if _columns(X) else X  # the items 0 and 1, which only look one-hot


def _one_hot(cells: Array, names: Columns) -> Batch:
    is_set = cells == 1 if cells.dtype.kind in "biuf" else np.isin(cells.astype(str), ["1", "True"])
    is_clear = (
        cells == 0 if cells.dtype.kind in "biuf" else np.isin(cells.astype(str), ["0", "False"])
    )
    if len(others := np.flatnonzero(~(is_set | is_clear).all(axis=0))):
        raise InputError(
            f"column {names[others[0]]!r} is not one-hot. Pass one column of baskets, or put a "
            "OneHotEncoder or a KBinsDiscretizer before this step"
        )
    return Batch.from_codes(offsets_of(is_set.sum(axis=1)), np.nonzero(is_set)[1], names)
