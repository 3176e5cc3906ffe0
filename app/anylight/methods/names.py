"""The methods' names, apart from the registry so that `anylight --help` need not import NumPy."""

from typing import Literal, get_args

MethodName = Literal["invariant", "reciprocal", "cooccurrence"]
NAMES: tuple[MethodName, ...] = get_args(MethodName)
DEFAULT = NAMES[0]
