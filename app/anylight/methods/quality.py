"""Warnings that tell a bad photograph from an unknown material."""

import numpy as np

from anylight.imaging.filters import centre
from anylight.methods.views import View


def warnings(view: View) -> list[str]:
    grey, found = centre(view.grey, 128), []
    if grey.mean() < 0.07:
        found.append("The picture is very dark. Add light or expose for longer.")
    if (grey > 0.99).mean() > 0.3:
        found.append("Much of the picture is burnt out. Use less light or a shorter exposure.")
    # In a sharp picture, neighbouring pixels differ by a good part of what those four apart do.
    near, far = (sum(np.abs(g[step:] - g[:-step]).mean() for g in (grey, grey.T)) for step in (1, 4))
    if near < 0.33 * far:
        found.append("The picture looks blurred. Focus on the surface and hold the camera still.")
    if min(view.grey.shape) < 96:
        found.append("The picture is small. One of 200 pixels or more each way gives surer answers.")
    return found
