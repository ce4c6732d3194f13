"""MPEG-7 XML, in and out."""

from lookalike.mpeg7.reading import from_xml, is_xml, read_xml
from lookalike.mpeg7.values import Described
from lookalike.mpeg7.writing import to_xml

__all__ = ["Described", "from_xml", "is_xml", "read_xml", "to_xml"]
