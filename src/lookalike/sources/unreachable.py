"""The error for a store that would fail any request alike."""


class StoreUnreachableError(OSError):
    """It is down or overloaded, or takes no request with these settings."""
