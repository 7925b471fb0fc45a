"""Work that runs on a Dask cluster if TUBERGRADE_DASK_ADDRESS names one, and else here."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir, contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

from tubergrade.core.errors import TubergradeError
from tubergrade.core.files import hash_file, hash_value
from tubergrade.core.parallel import each, in_order

ADDRESS = "TUBERGRADE_DASK_ADDRESS"
_PACKAGE = Path(__file__).parents[1]
_CHUNK = 16  # photos in a task; a task of its own would cost a photo as much as its work
_PATIENCE = 30  # seconds


def each_anywhere[Item, Result](work: Callable[[Item], Result], items: Sequence[Item], title: str) -> Iterator[Result]:
    if not (os.environ.get(ADDRESS) and items):
        yield from each(work, items, title)
        return
    with _connected() as client:
        chunks = [items[start : start + _CHUNK] for start in range(0, len(items), _CHUNK)]
        task, threads = partial(_checked, _code(), partial(_each_of, work)), sum(client.nthreads().values())
        for results in in_order(client.get_executor(pure=False), threads, task, chunks, title):
            yield from results


def anywhere[Result](work: Callable[[], Result]) -> Result:
    """On one worker, in this working folder."""
    if not os.environ.get(ADDRESS):
        return work()
    with _connected() as client:
        return client.submit(_checked, _code(), partial(_in_folder, Path.cwd()), work, pure=False).result()


@contextmanager
def _connected() -> Iterator[Any]:
    address = os.environ[ADDRESS]
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise TubergradeError(f"{ADDRESS} is set, but Dask is missing; install tubergrade's `dask` extra") from None
    try:
        client = Client(address, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise TubergradeError(f"no Dask scheduler answers at {address} ({error}); correct or unset {ADDRESS}") from None
    with client:
        try:
            client.wait_for_workers(1, _PATIENCE)
        except TimeoutError:
            raise TubergradeError(f"the Dask scheduler at {address} has no worker; start one") from None
        for worker, answer in client.run(_fitness, _code(), Path.cwd(), on_error="return").items():
            if answer:
                raise TubergradeError(f"the Dask worker {worker} is refused: {answer}")
        try:
            yield client
        except KilledWorker as error:
            raise TubergradeError(f"one task ended several Dask workers, perhaps for memory: {error}") from None


@cache
def _code() -> str:
    """Of the library as this process first saw it. No step runs the Dagster code that a wheel adds."""
    files = {path.relative_to(_PACKAGE): path for path in _PACKAGE.rglob("*.py")}
    library = [path for name, path in sorted(files.items()) if name.parts[0] not in ("assets", "pipelines")]
    return hash_value([hash_file(path) for path in library])


def _fitness(code: str, folder: Path) -> str | None:
    if _code() != code:
        return "it runs other code; install this tubergrade there, and restart it"
    return None if folder.is_dir() else f"it does not see {folder}; mount the workspace there, at the same path"


def _checked(code: str, work: Callable[[Any], Any], item: Any) -> Any:
    """A worker may join midway."""
    if fault := _fitness(code, Path()):
        raise TubergradeError(f"a Dask worker is refused: {fault}")
    return work(item)


def _each_of[Item, Result](work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    return list(map(work, items))


def _in_folder[Result](folder: Path, work: Callable[[], Result]) -> Result:
    with chdir(folder):
        return work()
