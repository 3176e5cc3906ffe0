"""Find a material from one photograph under any light, and tell where the light came from."""

from typing import TYPE_CHECKING, Any

from anylight.errors import AnylightError
from anylight.settings import Settings

if TYPE_CHECKING:
    from anylight.catalogue.catalogue import Catalogue

__all__ = ["AnylightError", "Catalogue", "Settings"]


def __getattr__(name: str) -> Any:
    if name != "Catalogue":
        raise AttributeError(name)
    from anylight.catalogue.catalogue import Catalogue  # late, so that `anylight --help` is instant

    return Catalogue
