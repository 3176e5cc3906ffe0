"""Fit all that ships beside the network: python training/fit.py --surfaces DIR --suites DIR [STEPS]"""

from common import arguments
from evidence import fit_evidence
from projection import fit_projection
from score import fit_score
from selection import fit_selection
from tilt import fit_tilt

STEPS = {
    "projection": fit_projection,
    "tilt": fit_tilt,
    "selection": fit_selection,
    "score": fit_score,
    "evidence": fit_evidence,
}

if __name__ == "__main__":
    options = arguments(list(STEPS))
    for name in options.steps:
        STEPS[name](options)
