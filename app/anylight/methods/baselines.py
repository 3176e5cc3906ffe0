"""The naive variants that the reciprocal-filtering paper is compared with: one fixed filter, then the same bank."""

import numpy as np
import scipy

from anylight.arrays import Array, unit
from anylight.methods.contract import Description, Method
from anylight.methods.reciprocal import Reciprocal, bank_variances
from anylight.methods.views import View
from anylight.surface.lights import gradient


class Unfiltered(Method):
    name, version, size, kinds = "unfiltered", "1", Reciprocal.size, Reciprocal.kinds

    def filtered(self, grey: Array) -> Array:
        return grey

    def describe(self, view: View) -> Description:
        return Description(unit(bank_variances(self.filtered(view.grey)))[None], np.array([np.nan]))


class Laplacian(Unfiltered):
    name = "laplacian"

    def filtered(self, grey: Array) -> Array:
        return scipy.ndimage.laplace(grey)


class Gradient(Unfiltered):
    name = "gradient"

    def filtered(self, grey: Array) -> Array:
        return np.asarray(np.hypot(*gradient(grey)))


BASELINES = (Laplacian, Gradient, Unfiltered)
