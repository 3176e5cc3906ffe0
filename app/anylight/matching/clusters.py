"""Gather classes into groups that stand apart from the rest, by average linkage on the links between them."""

from collections.abc import Callable, Iterator

import numpy as np
import scipy

from anylight.arrays import Array

LONGEST_LINK = -0.25  # log distance, measured from that of unrelated materials
GAP = 0.08  # how much farther than its own members a group's nearest outsider must be
LARGEST = 2000  # classes that are clustered at once


def _components(pairs: Array, lengths: Array, longest: float) -> Iterator[Array]:
    """The numbers of classes that links join. A component that is too large is split at shorter links."""
    pairs, lengths = pairs[lengths < longest], lengths[lengths < longest]
    graph = scipy.sparse.coo_array((np.ones(len(pairs)), tuple(pairs.T)), (pairs.max(initial=0) + 1,) * 2)
    labels = scipy.sparse.csgraph.connected_components(graph, directed=False)[1]
    for members in np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1]):
        if len(members) > LARGEST and np.ptp(own := lengths[inside := np.isin(pairs[:, 0], members)]):
            yield from _components(pairs[inside], own, longest - 0.1)
        elif len(members) > 1:
            yield members


def _steadiest(
    distances: Array, ceiling: float, clear: float, allowed: Callable[[Array], bool], numbers: Array
) -> list[list[int]]:
    """Of all the clusters in a tree, those that last longest before they take in more, counted by their members."""
    condensed, count = scipy.spatial.distance.squareform(distances + 20, checks=False), len(distances)
    tree = scipy.cluster.hierarchy.linkage(condensed, "average")
    ends = np.full(2 * count - 1, LONGEST_LINK)
    ends[tree[:, :2].astype(int)] = np.minimum(tree[:, 2:3] - 20, LONGEST_LINK)
    members = [[n] for n in numbers.tolist()]
    best: list[tuple[float, list[list[int]]]] = [(0, [])] * count
    for (a, b), height, end in zip(tree[:, :2].astype(int), tree[:, 2] - 20, ends[count:], strict=True):
        members.append(joined := members[a] + members[b])
        apart, gap = (best[a][0] + best[b][0], best[a][1] + best[b][1]), end - height
        worth = gap * len(joined) ** (2 if gap >= clear else 1)
        whole = height < ceiling and gap >= GAP and worth > apart[0] and allowed(np.array(joined))
        best.append((worth, [joined]) if whole else apart)
    return best[-1][1]


def clusters(
    pairs: Array, lengths: Array, ceiling: float, clear: float, allowed: Callable[[Array], bool]
) -> list[list[int]]:
    """Groups of two or more classes, whose mean link is under `ceiling` and that are `allowed`.

    `pairs`, (links, 2), lead from each class to its nearest others, by numbers from 0. `lengths` are their log
    distances, measured from that of unrelated materials. A group with a gap of `clear` outranks its tighter parts.
    """
    size, groups = (int(pairs.max(initial=0)) + 1,) * 2, list[list[int]]()
    # Of the links from one class to another, as from several of its samples, the shortest counts.
    kept = (order := np.argsort(lengths))[np.unique(pairs[order] @ [size[0], 1], return_index=True)[1]]
    links = scipy.sparse.csr_array((lengths[kept] + 20, tuple(pairs[kept].T)), size)
    for members in _components(pairs, lengths, LONGEST_LINK):
        own = links[members]
        # A class that is not among another's nearest is at least as far as the last of them.
        listed, farthest = own[:, members].toarray(), own.max(axis=1).toarray().reshape(-1, 1)
        filled = np.where(listed > 0, listed, np.where(listed.T > 0, listed.T, np.maximum(farthest, farthest.T))) - 20
        groups += map(sorted, _steadiest((filled + filled.T) / 2, ceiling, clear, allowed, members))
    return groups
