"""A year, a month or a day, as people type it."""

import contextlib
import re
from datetime import date
from typing import Any

import numpy as np

from lookalike.errors import UsageError

_PERIOD = re.compile(r"(\d{4})(?:[-/:.](\d\d?)(?:[-/:.](\d\d?))?)?", re.ASCII)


def period(day: date | str | None) -> np.datetime64 | None:
    """The year, month or day."""
    if day is None:
        return None
    if isinstance(day, date):
        return np.datetime64(day.isoformat()[:10])
    if match := _PERIOD.fullmatch(str(day).strip()):
        with contextlib.suppress(ValueError):
            return np.datetime64("-".join(part.zfill(2) for part in match.groups() if part))
    raise UsageError(f"{day!r} is not a date: write it as 2019, 2019-07 or 2019-07-14")


def after(start: np.datetime64) -> np.datetime64:
    """The next year, month, day or second."""
    step: Any = np.datetime_data(start.dtype)
    return start + np.timedelta64(1, step)
