"""Enrolling, identifying and finding on a Dask cluster. It needs `pip install "subspan[dask]"`.

Results and warnings equal those of one process. Paths must be readable on the workers. Each
worker uses all of its machine's cores, so start one worker for each machine.
"""

import itertools
import os
import uuid
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar, Unpack

try:
    from distributed import Client, Worker, WorkerPlugin, get_worker
except ImportError as error:
    raise ImportError('subspan.distributed needs Dask: pip install "subspan[dask]"') from error

from ._answers import Answer
from ._enrolling import Enrolled
from ._errors import InputError, Messages, holding_messages
from ._finds import Finds
from ._gallery import Gallery
from ._images import Images
from ._keywords import Asking, Finding, Reading
from ._signatures import spelt_out

T = TypeVar("T")


@spelt_out
def enroll_many(
    client: Client,
    gallery: Gallery,
    identities: Mapping[str, Images],
    *,
    shard_size: int = 256,
    **how: Unpack[Reading],
) -> Enrolled:
    """Reads `shard_size` identities a task, then merges all shards into `gallery` in one change."""
    futures = client.map(
        _enroll,
        _parts(identities.items(), shard_size),
        settings=gallery.settings,
        how=how,
        pure=False,
    )
    shards = [Gallery.from_bytes(data) for data in _told(client.gather(futures))]
    return gallery.merge(*shards)


@spelt_out
def identify_many(
    client: Client,
    gallery: Gallery,
    queries: Iterable[Images],
    *,
    batch_size: int = 256,
    **how: Unpack[Asking],
) -> list[Answer]:
    """Answers `batch_size` queries a task, in order. Each worker is sent the gallery once."""
    return _spread(client, gallery, Gallery.identify_many, _parts(queries, batch_size), how)


@spelt_out
def find_many(
    client: Client,
    gallery: Gallery,
    pictures: Iterable[Images],
    *,
    batch_size: int = 8,
    **how: Unpack[Finding],
) -> list[Finds]:
    """Searches `batch_size` pictures, files or videos a task, in order."""
    if isinstance(pictures, str | os.PathLike):
        raise InputError("pictures are a list; a folder or a video in it goes to one worker")
    return _spread(client, gallery, Gallery.find_many, _parts(pictures, batch_size), how)


def _spread(
    client: Client,
    gallery: Gallery,
    ask: Callable[..., list[T]],
    batches: "list[_Part[Images]]",
    how: Reading,
) -> list[T]:
    # Unlike scattered data, a plugin survives the loss of workers and reaches those that join.
    name = f"subspan-{uuid.uuid4()}"
    client.register_plugin(_Holder(gallery.to_bytes()), name=name)
    try:
        found: list[tuple[list[T], Messages]] = client.gather(
            client.map(_ask, batches, holder=name, method=ask.__name__, how=how, pure=False)
        )
    finally:
        client.unregister_worker_plugin(name)
    return [result for results in _told(found) for result in results]


class _Part(list[T]):
    """A list that Dask does not search for tasks: it would take a path for the name of one."""


class _Holder(WorkerPlugin):
    """Keeps a gallery on a worker."""

    def __init__(self, data: bytes) -> None:
        self.data = data

    def setup(self, worker: Worker) -> None:
        self.gallery, self.data = Gallery.from_bytes(self.data), b""


def _parts(things: Iterable[T], size: int) -> list[_Part[T]]:
    if size < 1:
        raise InputError(f"the size of a task is {size}, but must be at least 1")
    rest = iter(things)
    return list(iter(lambda: _Part(itertools.islice(rest, size)), []))


def _told(results: list[tuple[T, Messages]]) -> list[T]:
    """The tasks' results, after their warnings have been given here."""
    for _, messages in results:
        for tell, message in messages:
            tell(message)
    return [result for result, _ in results]


def _enroll(
    identities: _Part[tuple[str, Images]], settings: dict[str, Any], how: Reading
) -> tuple[bytes, Messages]:
    shard = Gallery(**settings)
    with holding_messages() as messages:
        # What concerns the gallery as a whole is said once, by the merge.
        shard._enroll_many(identities, False, how)
    return shard.to_bytes(), messages


def _ask(
    batch: _Part[Images], holder: str, method: str, how: Reading
) -> tuple[list[Any], Messages]:
    plugin = get_worker().plugins[holder]
    assert isinstance(plugin, _Holder)
    with holding_messages() as messages:
        return getattr(plugin.gallery, method)(batch, **how), messages
