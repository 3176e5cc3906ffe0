"""The use cases as one object."""

from anylight.catalogue.adding import Adding
from anylight.catalogue.editing import Editing
from anylight.catalogue.grouping import Grouping
from anylight.catalogue.pictures import Pictures
from anylight.catalogue.searching import Searching


class Catalogue(Adding, Searching, Editing, Pictures, Grouping):
    """A catalogue of materials. Threads may share one, and processes may open the same one.

    >>> with Catalogue("my-catalogue") as catalogue:
    ...     catalogue.add_exemplar("plaster.jpg", "plaster")
    ...     catalogue.search("query.jpg").matches[0].label
    """
