"""The methods that a catalogue indexes. Each has a name, a version, and a calibration in `fitted/score-NAME.npz`."""

from anylight.methods.contract import Method
from anylight.methods.cooccurrence import Cooccurrence
from anylight.methods.cores import ONE_CORE, Cores
from anylight.methods.invariant import Invariant
from anylight.methods.network import Network
from anylight.methods.reciprocal import Reciprocal


def all_methods(network: Network, cores: Cores = ONE_CORE) -> dict[str, Method]:
    """In the order of `names.NAMES`."""
    methods = Invariant(network), Reciprocal(), Cooccurrence()
    for method in methods:
        method.cores = cores
    return {method.name: method for method in methods}
