"""The two kinds of FAISS index: making, filling and searching one. Vectors are float32, (count, size)."""

from typing import Any

import faiss
import numpy as np

from anylight.arrays import Array

SHORT = 16  # numbers in the papers' vectors, which need their precision
STEPS = 127  # of a byte, for a number of a longer vector, which is at most 1
PROBES = 32
COMMON = 0.15  # the share of vectors from which a filter is cheaper to apply after the search than within it


def exact(size: int) -> Any:
    """An index that compares a query with every vector."""
    kind = faiss.ScalarQuantizer.QT_fp16 if size <= SHORT else faiss.ScalarQuantizer.QT_8bit_direct_signed
    return faiss.IndexIDMap(faiss.IndexScalarQuantizer(size, kind))


def inverted(lists: int, examples: Array) -> Any:
    """Empty inverted lists, trained on some vectors."""
    if (size := examples.shape[1]) <= SHORT:
        index = faiss.index_factory(size, f"IVF{lists},Flat")
    else:
        # A bit for each number is enough for a short list, once the variance is dealt out evenly among the codes.
        index = faiss.index_factory(size, f"PCA{size},IVF{lists},PQ{size // 4}x4fs")
        faiss.downcast_VectorTransform(index.chain.at(0)).balanced_bins = size // 4
    faiss.extract_index_ivf(index).cp.min_points_per_centroid = 1
    index.train(np.resize(examples, (max(len(examples), size), size)))  # PCA needs that many, if only by repeats
    return index


def lists_of(index: Any) -> int:
    return 0 if isinstance(index, faiss.IndexIDMap) else int(faiss.extract_index_ivf(index).nlist)


def _scaled(index: Any, vectors: Array) -> tuple[Array, int]:
    """Vectors as an index takes them, and the factor by which they were lengthened."""
    if isinstance(index, faiss.IndexIDMap) and index.d > SHORT:
        return np.rint(vectors * STEPS).clip(-STEPS, STEPS), STEPS
    return vectors, 1


def add(index: Any, vectors: Array, ids: Array) -> None:
    index.add_with_ids(_scaled(index, vectors)[0], ids)


def search(
    index: Any, queries: Array, count: int, bitmap: Array | None = None, share: float = 1
) -> tuple[Array, Array, bool]:
    """The ids and squared distances of about `count` vectors for each query, and whether there are no others.

    `bitmap` has a bit for each id that may be given, and those are about `share` of all.
    """
    bitmap = None if bitmap is None else bitmap.ravel()
    (queries, factor), lists = _scaled(index, queries), lists_of(index)
    # The rarer the vectors that pass, the farther the nearest of them lie.
    probes = int(min(max(PROBES, count / 64) * max(1, 0.6 / (share + 1e-9) ** 0.5), lists))
    options = faiss.SearchParametersIVF(nprobe=probes) if lists else faiss.SearchParameters()
    if bitmap is not None and lists and share >= COMMON:
        distances, ids = index.search(queries, int(count / share), params=options)
        found = (ids >= 0) & (ids < 8 * len(bitmap)) & (bitmap.take(ids >> 3, mode="clip") >> (ids & 7) & 1 > 0)
        if found.sum(axis=1).min() >= 0.7 * count:  # else the filter goes against the query, as `silk` does for a wool
            return ids[found], distances[found], False
    options.sel = selector = None if bitmap is None else faiss.IDSelectorBitmap(bitmap)
    distances, ids = index.search(queries, count, params=options)
    del selector  # held until now, as `options` does not keep it alive
    found = ids >= 0
    return ids[found], distances[found] / factor**2, probes == lists and not found.all()
