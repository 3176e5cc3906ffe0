"""Ranking as a pure function, and the short list against brute force."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.color import rgb2lab

from anylight import Catalogue
from anylight.imaging.box import WHOLE
from anylight.imaging.signature import NO_COLOUR, signature
from anylight.matching.calibration import MATCH, POSSIBLE, calibration_of
from anylight.matching.colour import colour_cost, colour_difference, plausibility
from anylight.matching.ranking import Candidates, rank
from anylight.methods.contract import Description, QueryRegion
from anylight.methods.invariant import colour_vectors
from anylight.methods.metadata import Entry
from anylight.methods.views import Kind, ViewSpec
from anylight.store import details, faiss_index, faiss_kinds, records, shortlist, vectors
from anylight.store.filters import Filter

FIT = calibration_of("invariant")
COHORT = FIT.fit["vectors"]
SPEC = ViewSpec(Kind.PHOTO, 0, 0, 224, 224, 1)


def colour_of(*rgb):
    shading = np.random.default_rng(0).uniform(0.8, 1.2, (32, 32, 1))
    return signature((shading * rgb).astype(np.float32))


def description(texture, colour=NO_COLOUR):
    vector = np.r_[texture / np.linalg.norm(texture), colour_vectors(colour[None])[0]]
    return Description(vector[None].astype(np.float32), np.full(1, np.nan), colour)


def region(texture, colour=NO_COLOUR, **more):
    return QueryRegion(WHOLE, description(texture, colour), np.ones(1), **more)


def entry(textures, colour=NO_COLOUR, mm_per_pixel=None):
    return Entry.of([(SPEC, description(texture, colour)) for texture in textures], mm_per_pixel)


def near(texture, rng, noise=0.04):
    return texture + rng.normal(0, noise, texture.shape)


def materials(rng, count):
    """Mixes of the cohort's vectors, which are spread as real ones are."""
    mixes = COHORT[rng.integers(len(COHORT), size=(count, 2))].sum(axis=1)
    return mixes / np.linalg.norm(mixes, axis=1, keepdims=True)


@given(st.integers(0, 10**6), st.integers(1, 12))
def test_classes_come_in_the_order_of_their_nearest_views(seed, count):
    rng = np.random.default_rng(seed)
    entries, query = [entry(materials(rng, 3)) for _ in range(count)], region(materials(rng, 1)[0])
    classes = rng.integers(5, size=count)
    table = Candidates.each_a_class(entries)._replace(classes=np.repeat(classes, 3))
    ranking, nearest = rank([query], table, FIT), {}
    for number, each in zip(classes, entries, strict=True):
        nearest[number] = min(nearest.get(number, 9), *((each.vectors - query.description.vectors) ** 2).sum(axis=1))
    assert ranking.classes.tolist() == sorted(nearest, key=nearest.get)
    assert (np.diff(ranking.scores) <= 0).all()
    assert 0 <= ranking.scores.sum() <= 1.001
    assert (ranking.verdict == "match") == (ranking.scores[0] >= MATCH)
    assert ranking.verdict != "no_match" or ranking.scores[0] < POSSIBLE


def test_many_views_do_not_win_by_chance():
    """With its one near view no nearer than the exemplar's, a sample with many more views must come second."""
    rng = np.random.default_rng(0)
    texture, *others = materials(rng, 70)
    view = near(texture, rng)
    many, few = entry([view + 0.004 * (texture - view), *others]), entry([view, *others[:10]])
    assert rank([region(texture)], Candidates.each_a_class([many, few]), FIT).classes.tolist() == [1, 0]


def test_twins_share_the_score_and_are_ambiguous():
    rng = np.random.default_rng(0)
    texture = materials(rng, 1)[0]
    alone = rank([query := region(near(texture, rng, 0.02))], Candidates.each_a_class([entry([texture])]), FIT)
    twins = rank([query], Candidates.each_a_class([entry([texture])] * 6), FIT)
    assert (alone.verdict, twins.verdict) == ("match", "ambiguous")
    assert twins.scores.max() <= 1 / 6
    assert twins.texture_scores.min() > 0.9


def test_true_scale_tells_two_grades_apart():
    texture = materials(np.random.default_rng(0), 1)[0]
    table = Candidates.each_a_class([entry([texture], mm_per_pixel=size) for size in (0.1, 0.2)])
    assert [rank([region(texture, mm_per_pixel=size)], table, FIT).classes[0] for size in (0.1, 0.2)] == [0, 1]
    assert np.ptp(rank([region(texture)], table, FIT).scores) == 0


@given(*[st.tuples(*[st.floats(0.1, 0.8)] * 3)] * 2)
def test_colour_measures_are_symmetric_and_zero_for_the_same_colour(a, b):
    a, b = colour_of(*a), colour_of(*b)
    for measure in (lambda x, y: colour_cost(x, y, FIT.colour), colour_difference, lambda x, y: 1 - plausibility(x, y)):
        np.testing.assert_allclose(measure(a, b[None]), measure(b, a[None]), atol=2e-3)
        assert not measure(a, a[None])[0] > 1e-3


def test_colour_difference_is_cielabs():
    a, b = (0.55, 0.45, 0.35), (0.38, 0.49, 0.55)  # about equally light
    expected = np.linalg.norm(np.subtract(*rgb2lab(np.array([a, b])))[1:])
    assert colour_difference(colour_of(*a), colour_of(*b)[None])[0] == pytest.approx(expected, rel=0.12)
    assert np.isnan(colour_difference(colour_of(*a), NO_COLOUR[None])[0])


def store(catalogue, entries):
    """A class for each entry, with prices from 0 to 39 in turn. Gives the samples' ids."""
    method, capture = catalogue.invariant, {"images": [{"filename": "a"}]}
    with catalogue.database.write() as connection:
        for n, each in enumerate(entries):
            class_id = records.insert_class(connection, label=str(n), metadata={"price": n % 40})
            records.insert_sample(
                connection, class_id=class_id, kind="exemplar", digest="", capture=capture, metadata={}
            )
            vectors.write(connection, n + 1, method, each)
        ids = details.refresh(connection, range(1, len(entries) + 1))
        catalogue.index.vectors_changed(connection, ids, [method])
    catalogue.index.optimise(method)
    return ids


def short_list(catalogue, query, where=()):
    with catalogue.database.read() as connection:
        ranking = partial(rank, query, calibration=FIT)
        return shortlist.ranked(
            connection, catalogue.index, catalogue.invariant, query, ranking, 3, Filter.of(where=where)
        )


@pytest.mark.parametrize("inverted_lists", [False, True])
def test_the_short_list_agrees_with_brute_force(catalogue, monkeypatch, inverted_lists):
    if inverted_lists and not catalogue.database.embedded:
        catalogue.database.engine.dispose()  # on PostgreSQL, the graph is used where few samples are too many to scan
        monkeypatch.setattr("anylight.store.pgvector_index.EXACT_UP_TO", 5)
    monkeypatch.setattr(faiss_index, "EXACT_UP_TO", 100 if inverted_lists else 10**6)
    rng, method = np.random.default_rng(0), catalogue.invariant
    textures = np.repeat(materials(rng, 60), 4, axis=0)
    colours = [colour_of(*rng.uniform(0.2, 0.7, 3)) for _ in range(240)]
    ids = store(
        catalogue, [entry([near(t, rng, 0.02) for _ in range(3)], c) for t, c in zip(textures, colours, strict=True)]
    )
    with catalogue.database.read() as connection:
        everything = vectors.read(connection, ids, method)
        for n in range(0, 240, 16):
            query = [region(near(textures[n], rng), colours[n])]
            for limit in (40, 20, 3, 1):
                exact = rank(query, everything.where((everything.samples - 1) % 40 < limit), FIT)
                found = short_list(catalogue, query, where := [f"price<{limit}"] * (limit < 40))
                sure = 3 if where else 1  # with no filter, far runners-up may come from the short list alone
                assert found.classes[:sure].tolist() == exact.classes[:sure].tolist()


@pytest.mark.parametrize("inverted_lists", [False, True])
def test_the_right_colour_is_found_among_many_nearer_textures_without_reading_them(
    catalogue, monkeypatch, inverted_lists
):
    monkeypatch.setattr(faiss_index, "EXACT_UP_TO", 100 if inverted_lists else 10**6)
    rng, colour = np.random.default_rng(0), colour_of(0.6, 0.4, 0.3)
    texture, other, crowd = materials(rng, 1)[0], colour_of(0.6, 0.46, 0.3), catalogue.index.few - 4
    store(
        catalogue,
        [*(entry([near(texture, rng, 0.02)], other) for _ in range(crowd)), entry([near(texture, rng, 0.04)], colour)],
    )
    with Catalogue(settings=catalogue.settings) as reopened:  # from the saved index, where there is one
        found = short_list(reopened, [region(texture, colour)])
    assert found.classes[0] == crowd + 1
    assert inverted_lists or len(found.classes) <= shortlist.FIRST  # compressed distances are rough


def test_under_a_filter_samples_of_many_views_do_not_hide_a_runner_up(catalogue):
    rng, colour, other = np.random.default_rng(0), colour_of(0.6, 0.4, 0.3), colour_of(0.6, 0.46, 0.3)
    texture = materials(rng, 1)[0]
    crowd = [entry([near(texture, rng, 0.025) for _ in range(20)], other) for _ in range(85)]
    store(catalogue, [entry([texture], colour), *crowd, entry([near(texture, rng, 0.04)], colour)])
    assert short_list(catalogue, [region(texture, colour)], ["price<100"]).classes[:2].tolist() == [1, 87]


def test_a_common_filter_finds_its_samples_far_from_the_query():
    rng = np.random.default_rng(0)
    stored = near(np.repeat(rng.normal(0, 0.06, (2, 256)), 2000, axis=0), rng, 0.02).astype(np.float32)
    faiss_kinds.add(index := faiss_kinds.inverted(8, stored), stored, np.arange(4000))
    for passing in (np.arange(4000) >= 2000, np.arange(4000) % 2 == 0):
        ids = faiss_kinds.search(index, stored[:1], 100, np.packbits(passing, bitorder="little"), 0.5)[0]
        assert len(ids) >= 70
        assert passing[ids].all()
