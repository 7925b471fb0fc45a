"""Self-contained HTML pages. Whatever goes into a template is escaped."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from tubergrade.core.files import write_text
from tubergrade.core.wording import counted, limit_percent, sentence


def write_page(path: Path, **content: Any) -> None:
    """Fill in the template that has this file's name."""
    loader = PackageLoader("tubergrade", "templates/pages")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters |= {"counted": counted, "limit_percent": limit_percent, "sentence": sentence}
    write_text(path, environment.get_template(path.name).render(**content))


def histogram(values: Sequence[float], bins: int = 20, start: float = 0) -> dict[str, Any] | None:
    """What the templates' `histogram` macro draws."""
    if not len(values):
        return None
    counts, edges = np.histogram(values, bins, (start, max(values) or 1))
    return {"counts": counts.tolist(), "edges": edges.tolist()}
