"""Warnings that tell a bad photograph from an unknown material."""

import numpy as np

from anylight.imaging.filters import centre
from anylight.methods.views import View

SOFT = 0.36  # the sharpness under which a picture's finest detail is not to be trusted
BLOCKY = 1.25  # and the strength of JPEG's block edges, beside other edges, over which it is not


def sharpness(view: View) -> float:
    """Steps between neighbours over steps across four pixels, the weaker way: 0.25 if blurred, 1 for noise."""
    return min(float(near.mean() / far) for near, far in view.steps)


def lacks_detail(view: View) -> bool:
    """Whether it is blurred, shaken or heavily compressed."""
    blocky = view.spec.scale == 1 and all(near[7::8].mean() > BLOCKY * near.mean() for near, _ in view.steps)
    return blocky or any(near.mean() < SOFT * far for near, far in view.steps)


def warnings(view: View, matched: bool, expected: float = 1) -> list[str]:
    """Faults that are likely to have cost the answer. Where the query `matched`, only gross ones are named.

    `expected` is the sharpness of the nearest sample, since some materials are soft in any photograph.
    """
    grey, found = centre(view.grey, 128), []
    if grey.mean() < (0.045 if matched else 0.07):
        found.append("The picture is very dark. Add light or expose for longer.")
    if np.count_nonzero(grey > 0.99) > (0.6 if matched else 0.3) * grey.size:
        found.append("Much of the picture is burnt out. Use less light or a shorter exposure.")
    if sharpness(view) < min(0.28 if matched else 0.33, 0.85 * expected):
        found.append("The picture looks blurred. Focus on the surface and hold the camera still.")
    if min(view.grey.shape) < 96 and not matched:
        found.append("The picture is small. One of 200 pixels or more each way gives surer answers.")
    return found
