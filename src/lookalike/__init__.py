"""Find pictures by words, example, colour or sketch, and their copies."""

import importlib
from typing import TYPE_CHECKING

__version__ = "0.1.0"

# Loaded on first use, so that importing the package, and `lookalike --help`, stay quick.
_HOMES = {
    "lookalike.indexing.describing": ["colors", "describe"],
    "lookalike.descriptors.swatches": ["Swatch"],
    "lookalike.descriptors": [
        "Description",
        "Descriptor",
        "Metric",
        "distance",
        "register_descriptor",
    ],
    "lookalike.descriptors.vectors": ["vector_descriptor"],
    "lookalike.nearest.embedding": ["Embedding"],
    "lookalike.common.options": ["option"],
    "lookalike.duplicates.groups": ["Copies", "Copy", "Group", "Groups", "Member", "Verdict"],
    "lookalike.cleaning.outcomes": ["Cleaned", "Restored"],
    "lookalike.errors": [
        "ConflictError",
        "FormatError",
        "ImageError",
        "LookalikeError",
        "MissingDescriptorError",
        "ModelError",
        "StoreError",
        "UsageError",
    ],
    "lookalike.evaluation": ["evaluate"],
    "lookalike.exchange": ["export_descriptions", "import_descriptions", "load_metadata"],
    "lookalike.images.reading": ["load_image"],
    "lookalike.duplicates.plan": ["Plan", "Removal"],
    "lookalike.index": ["Index"],
    "lookalike.index.query": ["Query"],
    "lookalike.indexing.report": ["Report"],
    "lookalike.mpeg7": ["from_xml", "to_xml"],
    "lookalike.common.progress": ["Progress"],
    "lookalike.search.census": ["Census"],
    "lookalike.search.explaining": ["Explanation"],
    "lookalike.search.filters": ["Filter"],
    "lookalike.search.hits": ["Hit", "Hits"],
    "lookalike.shards": ["Shards"],
    "lookalike.store.entry": ["Entry"],
}
_HOME_OF = {name: module for module, names in _HOMES.items() for name in names}

if TYPE_CHECKING:
    from lookalike.cleaning.outcomes import Cleaned as Cleaned
    from lookalike.cleaning.outcomes import Restored as Restored
    from lookalike.common.options import option as option
    from lookalike.common.progress import Progress as Progress
    from lookalike.descriptors import Description as Description
    from lookalike.descriptors import Descriptor as Descriptor
    from lookalike.descriptors import Metric as Metric
    from lookalike.descriptors import distance as distance
    from lookalike.descriptors import register_descriptor as register_descriptor
    from lookalike.descriptors.swatches import Swatch as Swatch
    from lookalike.descriptors.vectors import vector_descriptor as vector_descriptor
    from lookalike.duplicates.groups import Copies as Copies
    from lookalike.duplicates.groups import Copy as Copy
    from lookalike.duplicates.groups import Group as Group
    from lookalike.duplicates.groups import Groups as Groups
    from lookalike.duplicates.groups import Member as Member
    from lookalike.duplicates.groups import Verdict as Verdict
    from lookalike.duplicates.plan import Plan as Plan
    from lookalike.duplicates.plan import Removal as Removal
    from lookalike.errors import ConflictError as ConflictError
    from lookalike.errors import FormatError as FormatError
    from lookalike.errors import ImageError as ImageError
    from lookalike.errors import LookalikeError as LookalikeError
    from lookalike.errors import MissingDescriptorError as MissingDescriptorError
    from lookalike.errors import ModelError as ModelError
    from lookalike.errors import StoreError as StoreError
    from lookalike.errors import UsageError as UsageError
    from lookalike.evaluation import evaluate as evaluate
    from lookalike.exchange import export_descriptions as export_descriptions
    from lookalike.exchange import import_descriptions as import_descriptions
    from lookalike.exchange import load_metadata as load_metadata
    from lookalike.images.reading import load_image as load_image
    from lookalike.index import Index as Index
    from lookalike.index.query import Query as Query
    from lookalike.indexing.describing import colors as colors
    from lookalike.indexing.describing import describe as describe
    from lookalike.indexing.report import Report as Report
    from lookalike.mpeg7 import from_xml as from_xml
    from lookalike.mpeg7 import to_xml as to_xml
    from lookalike.nearest.embedding import Embedding as Embedding
    from lookalike.search.census import Census as Census
    from lookalike.search.explaining import Explanation as Explanation
    from lookalike.search.filters import Filter as Filter
    from lookalike.search.hits import Hit as Hit
    from lookalike.search.hits import Hits as Hits
    from lookalike.shards import Shards as Shards
    from lookalike.store.entry import Entry as Entry
else:
    __all__ = sorted(_HOME_OF)

    def __getattr__(name: str) -> object:
        if name not in _HOME_OF:
            raise AttributeError(f"module 'lookalike' has no attribute {name!r}")
        globals()[name] = value = getattr(importlib.import_module(_HOME_OF[name]), name)
        return value

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
