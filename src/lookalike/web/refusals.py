"""What the validator found wrong with a request, in plain words."""

from collections.abc import Mapping
from typing import Any

_WHOLE = "must be a whole number"
_FAULTS = {
    "int_from_float": _WHOLE,
    "int_parsing": _WHOLE,
    "int_type": _WHOLE,
    "float_parsing": "must be a number",
    "float_type": "must be a number",
    "greater_than_equal": "must be at least {ge}",
    "less_than_equal": "must be at most {le}",
    "less_than": "must be below {lt}",
    "literal_error": "must be {expected}",
    "too_long": "takes at most {max_length}",
    "too_short": "takes at least {min_length}",
    "string_too_long": "takes at most {max_length} letters",
    "string_pattern_mismatch": "must be the id of a picture",
    "missing": "is missing",
}


def in_plain_words(fault: Mapping[str, Any]) -> str:
    """One of pydantic's errors."""
    name = ".".join(map(str, fault["loc"][1:])) or fault["loc"][0]
    if fault["type"] == "extra_forbidden":
        return f"{name} is no field of this request"
    words, given = _FAULTS.get(fault["type"]), fault.get("input")
    text = f"{name} {words.format(**fault.get('ctx', {}))}" if words else f"{name}: {fault['msg']}"
    if fault["type"] == "too_long":
        given = fault["ctx"]["actual_length"]
    return f"{text}, not {given!r:.60}" if isinstance(given, str | int | float) else text
