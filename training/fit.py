"""Fit everything that ships, from seeds and the `train` scans: python training/fit.py --surfaces DIR"""

from common import arguments
from projection import fit_projection, fit_ranges
from score import fit_score
from selection import fit_selection
from tilt import fit_tilt

STEPS = {
    "ranges": fit_ranges,
    "projection": fit_projection,
    "tilt": fit_tilt,
    "selection": fit_selection,
    "score": fit_score,
}

if __name__ == "__main__":
    options = arguments()
    for name in options.steps or STEPS:
        STEPS[name](options)
