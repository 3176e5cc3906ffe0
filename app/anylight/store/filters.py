"""Filters on tags and metadata: from `price<30` to SQL. Users' text only ever travels as parameters."""

import operator
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import sqlalchemy as sa

from anylight.errors import InvalidInputError
from anylight.store.records import LIVE
from anylight.store.tables import facets, samples
from anylight.store.values import LONGEST, folded, readings

MOST_CONDITIONS, MOST_VALUES = 32, 256
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_CONDITION = re.compile(r"([^<>=]+?)(<=|>=|!=|<>|==|=|<|>)(.*)", re.DOTALL)
_DATE = re.compile(r"\d{4}-\d\d(-\d\d)?")


class Condition(NamedTuple):
    name: str  # folded; empty for a tag
    operator: str
    texts: tuple[str, ...]
    numbers: tuple[float, ...] = ()

    @classmethod
    def parse(cls, text: str) -> "Condition":
        """Read `price<30`, `family=linen|hemp` or `colour!=red`."""
        found = _CONDITION.fullmatch(text.replace("≤", "<=").replace("≥", ">=").replace("≠", "!=")[:20_000])
        values = [value.strip() for value in found[3].split("|")] if found else []
        if not found or not folded(found[1]) or not all(values) or found[3].startswith(("<", ">", "=")):
            raise InvalidInputError(
                f"The filter {text[:60]!r} is not a field, a comparison and a value. "
                "Write price<30, family=linen|hemp or colour!=red."
            )
        if len(values) > MOST_VALUES or len(text) > 20_000:
            raise InvalidInputError(f"The filter {text[:60]!r} is too long. Give at most {MOST_VALUES} values.")
        sign, numbers = {"<>": "!=", "==": "="}.get(found[2], found[2]), [readings(value) for value in values]
        if sign in _ORDERS and not _DATE.fullmatch(found[3].strip()):
            if len(values) > 1 or not numbers[0]:
                raise InvalidInputError(f"The filter {text[:60]!r} needs one number, or a date such as 2027-01-31.")
            if len(numbers[0]) > 1:
                raise InvalidInputError(f"In the filter {text[:60]!r}, {_ambiguity(values[0])}")
        texts = tuple(folded(value)[:LONGEST] for value in values)
        return cls(folded(found[1])[:LONGEST], sign, texts, tuple(each[0] for each in numbers if len(each) == 1))

    def met_by(self, number: sa.Column[float]) -> sa.ColumnElement[bool]:
        if self.operator in _ORDERS:
            return _ORDERS[self.operator](number, self.numbers[0])  # type: ignore[no-any-return]
        return number.in_(self.numbers)

    def rows(self, name: sa.ColumnElement[str] = facets.c.name) -> sa.Select[Any]:
        """The samples that have a value which meets it or, for `!=`, which breaks it."""
        query = sa.select(facets.c.sample_id).where(name == self.name)
        if self.operator not in _ORDERS:
            same = facets.c.text.in_(self.texts)
            return query.where(same | self.met_by(facets.c.number) if self.numbers else same)
        if self.numbers:
            return query.where(self.met_by(facets.c.number))
        return query.where(_ORDERS[self.operator](facets.c.text, self.texts[0]), facets.c.text.like("____-__%"))


def _ambiguity(text: str) -> str:
    low, high = sorted(readings(text), key=abs)
    return f"{text} may mean {low:g} or {high:g}. Write {low:.4f} or {high:.0f}."


@dataclass(frozen=True)
class Filter:
    """Conditions that must all hold for a sample, counting what it inherits. An empty one is false."""

    conditions: tuple[Condition, ...] = ()

    @classmethod
    def of(cls, tags: Sequence[str] = (), where: str | Iterable[str] = ()) -> "Filter":
        texts = [text for text in ([where] if isinstance(where, str) else where) if text.strip()]
        if len(texts) > MOST_CONDITIONS:
            raise InvalidInputError(f"There are over {MOST_CONDITIONS} filters. Give fewer.")
        return cls((*(Condition("", "=", (tag,)) for tag in tags), *map(Condition.parse, texts)))

    def __bool__(self) -> bool:
        return bool(self.conditions)

    def passing(self, borrowed: bool = True) -> sa.Select[Any]:
        """The ids of all the samples that pass, perhaps with repeats; without `borrowed` details, if so asked."""
        rows = [
            (each.operator == "!=", each.rows().where(*[~facets.c.borrowed] * (not borrowed)))
            for each in self.conditions
        ]
        wanted = [query for negated, query in rows if not negated] or [sa.select(samples.c.id)]
        found = (sa.intersect(*wanted) if len(wanted) > 1 else wanted[0]).subquery()
        unwanted = [query for negated, query in rows if negated]
        return sa.select(found.c[0].label("id")).where(*(found.c[0].not_in(query) for query in unwanted))

    def holds(self, sample_id: sa.ColumnElement[int]) -> Iterator[sa.ColumnElement[bool]]:
        """The same as clauses on one row, which is quicker for a few samples."""
        for each in self.conditions:
            # `+ ""` keeps the planner from scanning all the samples' values for each one.
            rows = each.rows(facets.c.name + "").where(facets.c.sample_id == sample_id)
            found = rows.correlate_except(facets).exists()
            yield ~found if each.operator == "!=" else found

    def check(self, connection: sa.Connection) -> None:
        """Refuse a comparison whose outcome hangs on how a stored value such as `1.234` is read."""
        for each in self.conditions:
            if each.numbers and connection.scalar(_ANY_AMBIGUOUS, {"name": each.name}):
                decides = each.met_by(facets.c.number) != each.met_by(facets.c.other_number)
                if row := connection.execute(_AMBIGUOUS.where(decides), {"name": each.name}).first():
                    raise InvalidInputError(f"The {each.name} of sample {row[0]} is unclear: {_ambiguity(row[1])}")


_LIVE = sa.exists().where(samples.c.id == facets.c.sample_id, LIVE)  # of a facet
_AMBIGUOUS = (
    sa.select(facets.c.sample_id, facets.c.text)
    .where(facets.c.name == sa.bindparam("name"), facets.c.other_number.is_not(None), _LIVE)
    .limit(1)
)
_ANY_AMBIGUOUS = _AMBIGUOUS.with_only_columns(facets.c.sample_id)
EVERYTHING = Filter()


def tag_counts(connection: sa.Connection) -> list[tuple[str, int]]:
    """Each tag with its number of classes, commonest first."""
    count = sa.func.count(sa.distinct(samples.c.class_id))
    query = sa.select(facets.c.text, count).join_from(facets, samples).where(facets.c.name == "", LIVE)
    return sorted(
        ((tag, n) for tag, n in connection.execute(query.group_by(facets.c.text))), key=lambda x: (-x[1], x[0])
    )


def hints(connection: sa.Connection, wanted: Filter) -> list[str]:
    """Why nothing passed a filter, where a tag or a field is in no sample at all."""
    found = []
    for each in wanted.conditions:
        if each.name and not connection.scalar(
            sa.select(facets.c.name).where(facets.c.name == each.name, _LIVE).limit(1)
        ):
            found.append(f"No sample has the field {each.name!r}.")
        elif not each.name and not connection.scalar(each.rows().where(_LIVE).limit(1)):
            known = connection.scalars(sa.select(facets.c.text).where(facets.c.name == "").distinct()).all()
            spellings = (each._replace(texts=(tag,)) for tag in known if folded(tag) == folded(each.texts[0]))
            alike = [other.texts[0] for other in spellings if connection.scalar(other.rows().where(_LIVE).limit(1))]
            found.append(
                f"No sample has the tag {each.texts[0]!r}." + (f" Did you mean {alike[0]!r}?" if alike else "")
            )
    return found
