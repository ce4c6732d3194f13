"""An index's descriptions and metadata, out to files and in from them."""

from lookalike.exchange.exporting import Exported, export_descriptions
from lookalike.exchange.importing import Imported, import_descriptions
from lookalike.exchange.loading import Loaded, load_metadata

__all__ = [
    "Exported",
    "Imported",
    "Loaded",
    "export_descriptions",
    "import_descriptions",
    "load_metadata",
]
