"""Filters on metadata, against plain Python."""

import operator
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from anylight.errors import InvalidInputError
from anylight.store.filters import Filter
from anylight.store.values import readings
from shops import describing_once, picture, swatch  # noqa: F401

# Ways to write a value, by what it means.
PRICES = {
    12.5: [12.5, "12.50", "12,50", "€ 12,50", "12.50 EUR", "1.250e+01"],
    1234.5: ["1.234,50", "1,234.50", "1 234,5"],
    -3: [-3, "−3"],
}
NAMES = {"crepe": ["Crêpe", "CREPE "], "a": ["x' OR '1'='1"], "b": ["100%_"], "c": ["LIN-12"], "d": ["OAK-12"]}
ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@given(st.integers(-(10**11), 10**11), st.sampled_from([".", ",", ".,", ",.", ", ", ",\xa0", ".'"]))
def test_a_price_reads_as_one_number_however_it_is_written(cents, signs):
    text = f"{cents / 100:,.2f}".translate({ord("."): signs[0], ord(","): signs[1:]})
    assert readings(text) == [cents / 100]


@given(st.text("ab<>=!|., 1%'\0\ud800", max_size=12))
def test_any_filter_is_read_or_refused(text):
    try:
        conditions = Filter.of(where=text).conditions
    except InvalidInputError:
        return
    assert len(conditions) == bool(text.strip())


def test_lists_and_searches_pass_what_plain_python_passes(catalogue):
    rng, spellings = random.Random(0), {"price": PRICES, "name": NAMES}
    ids = [catalogue.add_exemplar(picture("weave"), key=str(n)).class_id for n in range(4)]

    def condition():
        field = rng.choice(list(spellings))
        sign = rng.choice(["=", "!=", *ORDERS][: 6 if field == "price" else 2])
        values = rng.sample(list(spellings[field]), 1 if sign in ORDERS else rng.randint(1, 2))
        return field, sign, values

    def holds(fields, field, sign, values):
        if sign in ORDERS:
            return any(ORDERS[sign](own, values[0]) for own in fields[field])
        return bool(set(fields[field]) & set(values)) == (sign == "=")

    def spelt(field, values):
        return [rng.choice(spellings[field][value]) for value in values]

    for _ in range(8):
        truth = {n: {name: rng.sample(list(ways), rng.randint(0, 2)) for name, ways in spellings.items()} for n in ids}
        for n, fields in truth.items():
            catalogue.edit_class(n, metadata={name.title(): spelt(name, values) for name, values in fields.items()})
        for _ in range(10):
            conditions = [condition() for _ in range(rng.randint(1, 2))]
            where = [f"{name} {sign}{'|'.join(map(str, spelt(name, values)))}" for name, sign, values in conditions]
            expected = {n for n in ids if all(holds(truth[n], *each) for each in conditions)}
            assert {each.id for each in catalogue.materials(where=where).items} == expected, where
            assert {each.class_id for each in catalogue.samples(where=where).items} == expected, where
            assert {each.class_id for each in catalogue.similar(1, top_k=9, where=where)} == expected - {1}, where


def test_an_unclear_number_is_named_only_where_it_decides(catalogue):
    catalogue.add_exemplar(picture("weave"), metadata={"price": "1.234", "code": "00123", "since": "2026-05-01"})
    totals = ["price<2000", "price>2000", "price=1.234", "code=00123", "code=123", "since>=2026-05", "since<2026-04-30"]
    assert [catalogue.materials(where=where).total for where in totals] == [1, 0, 1, 1, 0, 1, 0]
    for where, cause in [("price<30", "1.234 may mean 1.234 or 1234"), ("code>1,500", "may mean"), ("price<", "field")]:
        with pytest.raises(InvalidInputError, match=cause):
            catalogue.search(swatch("weave"), where=where)
    assert "No sample has the field 'prise'" in catalogue.search(swatch("weave"), where="prise<3").warnings[0]
