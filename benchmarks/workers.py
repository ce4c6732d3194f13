"""A Dask cluster on loopback."""

import logging

from distributed import LocalCluster


def workers(count):
    """Each is a process with one thread. Mapped scan columns would count against a memory limit."""
    return LocalCluster(
        n_workers=count,
        threads_per_worker=1,
        memory_limit=0,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.ERROR,
    )
