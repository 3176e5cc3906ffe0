"""The methods that a catalogue indexes. Each has a name, a version, and a calibration in `fitted/score-NAME.npz`."""

from anylight.methods.contract import Aside, Method
from anylight.methods.cooccurrence import Cooccurrence
from anylight.methods.invariant import Invariant
from anylight.methods.network import Network
from anylight.methods.reciprocal import Reciprocal


def all_methods(network: Network, aside: Aside = lambda work: work) -> dict[str, Method]:
    """In the order of `names.NAMES`."""
    return {method.name: method for method in (Invariant(network, aside), Reciprocal(), Cooccurrence())}
