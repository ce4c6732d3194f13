"""JSON Lines: one picture a line, with its path, its facts, and fields under each key."""

import itertools
import json
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, datetime
from typing import IO, Any, BinaryIO

from lookalike.common.fields import Changes, as_json, checked, iso_date
from lookalike.descriptors import REGISTRY, Description
from lookalike.errors import FormatError, UsageError
from lookalike.exchange.batches import Batch
from lookalike.exchange.verdicts import Share, parse_shares
from lookalike.images.decode import Facts
from lookalike.images.formats import format_named
from lookalike.mpeg7.values import (
    MOST_VALUES,
    Assumptions,
    Described,
    beyond_the_standard,
    own_value,
)

_MOST_LINE_BYTES = 1 << 22
_FACTS = ["path", "width", "height", "format", "taken"]
_VERDICTS, _METADATA, _DATES = "not_duplicates", "metadata", "metadata_dates"
_TELLING_FIELDS = {
    "Value": "gla",
    "YDCCoeff": "cld",
    "BinCounts": "ehd",
    "Coeff": "scd",
    "Values": "csd",
    "Energy": "htd",
}
"""How to know a descriptor whose fields stand in the line itself, without a key."""

_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
# Data frames write 384.0 for a whole number in a column that has gaps, and NaN for a gap.
_decode = json.JSONDecoder(
    parse_float=lambda text: int(number) if (number := float(text)).is_integer() else number,
    parse_constant=lambda text: None if text == "NaN" else float(text),
).decode


def write_lines(
    file: IO[bytes], batches: Iterable[Batch], verdicts: Mapping[bytes, object]
) -> None:
    """Write ASCII, in which a name's bytes that are not UTF-8 survive as escapes."""
    for batch in batches:
        for entry, records in batch.by_entry():
            line: dict[str, Any] = {
                "path": entry.path,
                "width": entry.width or None,
                "height": entry.height or None,
                "format": entry.format or None,
                "taken": entry.taken and entry.taken.isoformat(),
            }
            for kind, record in records:
                line[kind.key] = kind.to_fields(record) | beyond_the_standard(kind, record)
            if entry.metadata:
                line[_METADATA] = {key: as_json(value) for key, value in entry.metadata.items()}
            if dates := [key for key, value in entry.metadata.items() if isinstance(value, date)]:
                line[_DATES] = dates
            if entry.content_hash in verdicts:
                line[_VERDICTS] = verdicts[entry.content_hash]
            file.write(f"{_encode(line)}\n".encode())


def is_our_line(text: bytes) -> bool:
    """Whether a line is just as `write_lines` spells it, with no column of the user's own."""
    try:
        line = json.loads(text)
    except ValueError, RecursionError:
        return False
    if not isinstance(line, dict) or _encode(line).encode() != text:
        return False
    keys = [key for key in line if key not in (_VERDICTS, _METADATA, _DATES)]
    facts, descriptors = keys[: len(_FACTS)], keys[len(_FACTS) :]
    return (
        facts == _FACTS
        and bool(descriptors)
        and all(
            isinstance(line[key], dict) and key.partition(":")[0] in REGISTRY for key in descriptors
        )
    )


def read_lines(
    file: BinaryIO, title: str, assumptions: Assumptions
) -> Iterator[tuple[Described, Facts, list[Share], Changes]]:
    """Each line's picture. `title` is what messages call the file."""
    for number in itertools.count(1):
        if not (text := file.readline(_MOST_LINE_BYTES + 1)):
            return
        if text.isspace():
            continue
        try:
            line = parsed_line(text)
            described = Described(_name(line), _values(line, assumptions), number)
            picture = described, _facts(line), parse_shares(line.get(_VERDICTS)), metadata_in(line)
        except (FormatError, UsageError) as error:
            raise FormatError(f"{title}, line {number}: {error}") from None
        yield picture


def metadata_in(line: dict[str, Any]) -> Changes:
    """What a line has under ``metadata``. JSON has no dates, so it lists the keys that are."""
    fields, dates = line.get(_METADATA), line.get(_DATES)
    changes = checked(fields) if isinstance(fields, dict) else {}
    for key in dates if isinstance(dates, list) else ():
        if isinstance(text := changes.get(str(key)), str):
            changes[key] = iso_date(text) or text
    return changes


def parsed_line(text: bytes) -> dict[str, Any]:
    """The object on one line."""
    if len(text) > _MOST_LINE_BYTES:
        raise FormatError("it is longer than 4 MiB: write one picture a line")
    try:
        line = _decode(text.decode("utf-8-sig"))
    except UnicodeError:
        raise FormatError("it is not UTF-8: save the file in that encoding") from None
    except (ValueError, RecursionError) as error:
        reason = error.msg if isinstance(error, json.JSONDecodeError) else "too long or too deep"
        raise FormatError(f"it is not JSON ({reason}): write one whole object a line") from None
    if not isinstance(line, dict):
        raise FormatError("it is not a JSON object: write one object a line, without a list")
    return line


def _name(line: dict[str, Any]) -> str | None:
    name = line.get("path", line.get("image"))
    if not isinstance(name, str | None):
        raise FormatError(f"the picture's name is {name!r:.40}: write it as text")
    return name


def _values(line: dict[str, Any], assumptions: Assumptions) -> list[Description]:
    values = [assumptions.value(name, line) for f, name in _TELLING_FIELDS.items() if f in line]
    for key, fields in line.items():
        if isinstance(fields, dict) and key != _METADATA:
            try:
                values.append(own_value(key, fields))
            except FormatError as error:
                raise FormatError(f"{key:.80}: {error}") from None
        elif fields is not None and key.partition(":")[0] in REGISTRY:
            raise FormatError(f"{key:.80} holds {fields!r:.40} where an object of fields belongs")
    if not values:
        raise FormatError('there is no descriptor, such as "ehd": {"BinCounts": [...]}')
    if len({value.descriptor for value in values}) < len(values) or len(values) > MOST_VALUES:
        raise FormatError(f"a picture has one value of a descriptor, and {MOST_VALUES} at most")
    return values


def _facts(line: dict[str, Any]) -> Facts:
    format_, taken = line.get("format") or "", line.get("taken")
    if not (isinstance(format_, str) and format_.isascii() and len(format_) <= 8):
        raise FormatError(f"format holds {format_!r:.40} where a name such as 'jpeg' belongs")
    if known := format_named(format_.strip(" .")):
        format_ = known.name
    try:
        # As in EXIF, the time is the camera's own, without a zone.
        moment = None if taken is None else datetime.fromisoformat(taken).replace(tzinfo=None)
    except TypeError, ValueError:
        raise FormatError(f"taken holds {taken!r:.40}: write it as 2024-05-31T18:00:00") from None
    return Facts(_side(line, "width"), _side(line, "height"), format_, moment)


def _side(line: dict[str, Any], name: str) -> int:
    side = line.get(name) or 0
    if not (isinstance(side, int) and 0 <= side < 2**31):
        raise FormatError(f"{name} holds {side!r:.40} where a number of pixels belongs")
    return side
