"""Where work is spread: over this machine's cores by joblib, or over a Dask cluster."""

import contextlib
from collections.abc import Iterator

import joblib

from gateprop.errors import InputError, ToolError

_CONNECT_SECONDS = 10


@contextlib.contextmanager
def workers(
    jobs: int | None, dask: str | None, *shared: object, threads: bool = False
) -> Iterator[joblib.Parallel]:
    """`dask` is a scheduler's address, or "local". `shared` goes to a cluster only once.

    `threads` suit work that releases Python's lock: they take no time to start.
    """
    check_jobs(jobs)
    with contextlib.ExitStack() as stack:
        if dask is not None:
            _join_cluster(stack, jobs, dask)
            stack.enter_context(joblib.parallel_config(backend="dask", scatter=list(shared)))
        prefer = "threads" if threads else None
        yield joblib.Parallel(n_jobs=jobs or -1, prefer=prefer, return_as="generator")


def check_jobs(jobs: int | None) -> None:
    if jobs is not None and jobs < 1:
        raise InputError(f"the work needs at least 1 job, not {jobs}")


def _join_cluster(stack: contextlib.ExitStack, jobs: int | None, address: str) -> None:
    try:
        from distributed import Client, LocalCluster
    except ImportError:
        raise ToolError("Dask is not installed: pip install 'dask[distributed]'") from None
    if address == "local":
        cluster = LocalCluster(
            n_workers=jobs or joblib.cpu_count(), threads_per_worker=1, dashboard_address=None
        )
        address = stack.enter_context(cluster).scheduler_address
    try:
        client = stack.enter_context(Client(address, timeout=_CONNECT_SECONDS))
        client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
    except ValueError:
        raise InputError(f"{address!r} is not a Dask address like tcp://HOST:8786") from None
    except OSError as error:
        raise ToolError(f"cannot use the Dask cluster at {address}: {error}") from None
