"""An index's descriptions, out to files and in from them."""

from lookalike.exchange.exporting import Exported, export_descriptions
from lookalike.exchange.importing import Imported, import_descriptions

__all__ = ["Exported", "Imported", "export_descriptions", "import_descriptions"]
