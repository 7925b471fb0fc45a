"""Work on each photo, done once: results are kept in private scratch, by a key that covers all they depend on."""

import pickle
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from tubergrade.core.parallel import Item, Result
from tubergrade.workspace.cluster import each_anywhere

MEMO = "results.db"
_SAVED_EVERY = 200  # results, so that a killed step loses few


def remembered(
    work: Callable[[Item], Result],
    keyed: Sequence[tuple[str, Item]],
    file: Path,
    title: str,
    intact: Callable[[Result], bool] | None = None,
) -> Iterator[Result]:
    """Results in the items' order. Those of any other key are forgotten."""
    with closing(sqlite3.connect(file)) as database:
        database.execute("CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, value BLOB)")

        def recall(key: str) -> Result:
            return pickle.loads(database.execute("SELECT value FROM results WHERE key = ?", [key]).fetchone()[0])

        items, known = dict(keyed), {key for (key,) in database.execute("SELECT key FROM results")}
        database.executemany("DELETE FROM results WHERE key = ?", ([key] for key in known - items.keys()))
        missing = [key for key in items if key not in known or (intact and not intact(recall(key)))]
        results = each_anywhere(work, [items[key] for key in missing], title)
        for count, (key, result) in enumerate(zip(missing, results, strict=True), 1):
            database.execute("REPLACE INTO results VALUES (?, ?)", [key, pickle.dumps(result)])
            if count % _SAVED_EVERY == 0:
                database.commit()
        database.commit()
        yield from (recall(key) for key, _ in keyed)
