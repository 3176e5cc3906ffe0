"""Warnings that tell a bad photograph from an unknown material."""

import numpy as np

from anylight.imaging.filters import centre
from anylight.methods.views import View


def warnings(view: View, matched: bool) -> list[str]:
    """Faults that are likely to have cost the answer. Where the query `matched`, only gross ones are named."""
    grey, found = centre(view.grey, 128), []
    if grey.mean() < (0.045 if matched else 0.07):
        found.append("The picture is very dark. Add light or expose for longer.")
    if (grey > 0.99).mean() > (0.6 if matched else 0.3):
        found.append("Much of the picture is burnt out. Use less light or a shorter exposure.")
    # In a sharp picture, neighbouring pixels differ by a good part of what those four apart do: blur leaves a quarter.
    near, far = (sum(np.abs(g[step:, ::2] - g[:-step, ::2]).mean() for g in (grey, grey.T)) for step in (1, 4))
    if near < (0.275 if matched else 0.29) * far:
        found.append("The picture looks blurred. Focus on the surface and hold the camera still.")
    if min(view.grey.shape) < 96 and not matched:
        found.append("The picture is small. One of 200 pixels or more each way gives surer answers.")
    return found
