"""Write MPEG-7 XML as text, a picture at a time."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from lookalike.common.options import of_type
from lookalike.common.paths import PathLike
from lookalike.descriptors import Description, Descriptor
from lookalike.errors import UsageError
from lookalike.mpeg7.uris import uri_of
from lookalike.mpeg7.values import TYPE_OF, beyond_the_standard

NOTE = "lookalike"
"""The processing instruction that says how a value was made. The schema has no place for that."""

MOST_BINS = 4095
"""The schema's NumOfBins stops one short of the 4,096 bins of 12 bits."""

ATTRIBUTES = ("numOfCoeff", "numOfBitplanesDiscarded", "colorQuant")

HEAD = """\
<?xml version="1.0" encoding="UTF-8"?>
<Mpeg7 xmlns="urn:mpeg:mpeg7:schema:2004" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
  <Description xsi:type="ContentEntityType">
"""
TAIL = """\
  </Description>
</Mpeg7>
"""

# A look-up takes a third of the time of str(), which would be most of an export.
_numeral = {number: str(number) for number in range(-255, 4096)}.__getitem__


def to_xml(
    values: Description | Iterable[Description] | Mapping[str, Description],
    name: PathLike | None = None,
) -> str:
    """One picture's descriptions as an MPEG-7 document, valid under the schema of 2004.

    Args:
        values: From `describe`, or from `Index.descriptions`. All have to be MPEG-7's own.
        name: The picture's path or name, for its MediaLocator.
    """
    if name is not None:
        name = of_type("name", str(name) if isinstance(name, os.PathLike) else name, str, "text")
    if isinstance(values, Mapping):
        values = values.values()
    listed = list(values) if isinstance(values, Iterable) else [values]
    if not listed or not all(isinstance(value, Description) for value in listed):
        raise UsageError(f"to_xml takes one or more values from describe(), not {values!r:.60}")
    unique = list(dict.fromkeys(listed))
    if len({value.descriptor for value in unique}) < len(unique):
        raise UsageError("these values are of several pictures: give to_xml those of one")
    refuse_unless_standard(value.descriptor for value in unique)
    return HEAD + picture_xml(name, [(v.descriptor, v.records[0]) for v in unique]) + TAIL


def refuse_unless_standard(descriptors: Iterable[Descriptor]) -> None:
    """Refuse the descriptors that the schema has no type for."""
    for descriptor in descriptors:
        if descriptor.name not in TYPE_OF:
            raise UsageError(
                f"{descriptor.name} is not part of MPEG-7, so XML cannot hold it:"
                f" use JSON, or choose from {', '.join(TYPE_OF)}"
            )


def picture_xml(name: str | None, records: Iterable[tuple[Descriptor, Any]]) -> str:
    """One picture's part of a document, which goes between `HEAD` and `TAIL`."""
    parts = ['    <MultimediaContent xsi:type="ImageType">\n      <Image>\n']
    if name:
        parts.append(f"        <MediaLocator><MediaUri>{uri_of(name)}</MediaUri></MediaLocator>\n")
    parts += [_descriptor_xml(descriptor, record) for descriptor, record in records]
    parts.append("      </Image>\n    </MultimediaContent>\n")
    return "".join(parts)


def _descriptor_xml(descriptor: Descriptor, record: Any) -> str:
    fields = descriptor.to_fields(record)
    attributes = "".join(f' {name}="{fields.pop(name)}"' for name in ATTRIBUTES if name in fields)
    note = json.dumps({"key": descriptor.key} | beyond_the_standard(descriptor, record))
    children = "\n          ".join([f"<?{NOTE} {note}?>", *_children(fields)])
    return (
        f'        <VisualDescriptor xsi:type="{TYPE_OF[descriptor.name]}"{attributes}>\n'
        f"          {children}\n        </VisualDescriptor>\n"
    )


def _children(fields: Mapping[str, Any]) -> Iterator[str]:
    for name, content in fields.items():
        if name == "Value":
            yield from (f"<Value>{''.join(_children(value))}</Value>" for value in content)
        elif name == "ColorSpace":
            yield f'<ColorSpace type="{content}"/>'
        elif name == "NumOfBins":
            pairs = "".join(
                f"<Component>{component}</Component><NumOfBins>{min(bins, MOST_BINS)}</NumOfBins>"
                for component, bins in zip("RGB", content, strict=True)
            )
            yield f"<ColorQuantization>{pairs}</ColorQuantization>"
        else:
            text = " ".join(map(_numeral, content)) if isinstance(content, list) else content
            yield f"<{name}>{text}</{name}>"
