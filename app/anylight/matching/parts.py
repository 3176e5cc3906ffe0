"""Which part of a query the photographer meant, and which other materials the picture shows."""

from collections.abc import Sequence

from anylight.matching.calibration import OTHER
from anylight.matching.ranking import Ranking
from anylight.methods.contract import Part

SUBJECT = 0.7  # the prominence from which a part comes first even if it is not catalogued
PROMINENCE = 0.25  # what prominence is worth, in log distance
WHOLE_BONUS = 0.22  # and what the whole picture gets instead


def nearest(parts: Sequence[Part], rankings: Sequence[Ranking]) -> list[int]:
    """The parts' positions, by how near their best class is and how likely they are to be meant."""
    bonuses = [WHOLE_BONUS, *(PROMINENCE * part.prominence for part in parts[1:])]
    return sorted(range(len(parts)), key=lambda n: rankings[n].log_distances[0] - bonuses[n])


def choose(parts: Sequence[Part], rankings: Sequence[Ranking]) -> tuple[int, list[int]]:
    """The position of the part to answer with, and those of parts that show other catalogued materials.

    The first part is the whole picture. If that fits a class as well as its parts do, it shows one material.
    """
    if len(parts) == 1:
        return 0, []
    order = nearest(parts, rankings)
    first, part = order[0], rankings[order[1]]
    if not first and part.classes[0] == rankings[0].classes[0] and part.log_distances[0] < rankings[0].log_distances[0]:
        first = order[1]  # the same answer, from less of the picture
    subject = max(range(1, len(parts)), key=lambda n: parts[n].prominence)
    if first and parts[subject].prominence >= SUBJECT > 2 * parts[first].prominence:
        first = subject
    seen, others = {rankings[first].classes[0]}, []
    for n in order:
        if first and n and rankings[n].scores[0] >= OTHER and rankings[n].classes[0] not in seen:
            seen.add(rankings[n].classes[0])
            others.append(n)
    return first, others
