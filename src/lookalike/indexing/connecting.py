"""Reach a Dask cluster, and see that its workers are fit to work for us."""

import importlib
import pkgutil
from typing import Any

import lookalike
from lookalike.errors import LookalikeError, UsageError

_CONNECT_SECONDS = 10


def require_dask(address: object) -> None:
    """Refuse what is no address, or a machine without Dask, before anything imports that."""
    if not isinstance(address, str) or not address.strip():
        raise UsageError(f"a cluster's address is of the form tcp://HOST:PORT, not {address!r}")
    try:
        importlib.import_module("distributed")
    except ModuleNotFoundError as error:
        raise LookalikeError("a cluster needs one more package: pip install distributed") from error


def connect(address: str, **options: object) -> Any:
    """A Dask client of the scheduler at an address."""
    from distributed import Client

    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False, **options)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise LookalikeError(
            f"cannot reach a Dask scheduler at {address}: check that it runs, and that the"
            " address is of the form tcp://HOST:PORT"
        ) from error


def check_workers(client: Any) -> None:
    """Ask through the standard library, which a worker has even if it lacks this package."""
    versions = client.run(pkgutil.resolve_name, "lookalike:__version__", on_error="return")
    for worker, version in versions.items():
        if not isinstance(version, OSError):  # One that has just died is Dask's to replace.
            theirs = version if isinstance(version, str) else None
            check_version(worker, theirs, lookalike.__version__)


def check_version(worker: str, theirs: str | None, ours: str) -> None:
    """Refuse a worker with another version, or none."""
    if theirs != ours:
        raise LookalikeError(
            f"the worker {worker} has {f'Lookalike {theirs}' if theirs else 'no Lookalike'},"
            f" and this is {ours}: install the same version and plug-ins on every machine"
        )
