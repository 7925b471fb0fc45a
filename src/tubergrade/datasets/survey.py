"""What only a whole batch can tell: the names that it uses, and what its masks mark."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

from tubergrade.core.errors import TubergradeError
from tubergrade.core.geometry import area
from tubergrade.core.names import fold, tidy
from tubergrade.core.parallel import each
from tubergrade.core.samples import FIRST_DEFECT
from tubergrade.datasets.batch import Attachments, Batch
from tubergrade.datasets.formats.masks import VOID
from tubergrade.datasets.layout import CLASS_FILES, Role, list_files, roles_of
from tubergrade.datasets.problems import NEEDS_FIXING, Kind
from tubergrade.datasets.settings import ConvertSettings
from tubergrade.datasets.vocabulary import PLAIN_TUBER, Vocabulary, nested

_USUAL = 0.2  # a name counts as a class, or as a defect, if this share of its shapes look like one
_OUTLINE = 0.4  # white that covers more of the boxes than this is tubers, not spots on them


@dataclass(frozen=True)
class Survey:
    """What a batch's masks without a labelmap mean."""

    white_is_defect: bool
    highest_index: int


def survey_masks(batch: Batch) -> Survey:
    masked = [attachments for attachments in batch.attached.values() if Role.MASK in attachments.images]
    looks = [look for look in each(partial(_look_at_mask, batch), masked, "masks") if look]
    highest = max((index for index, _ in looks), default=0)
    covers = [cover for _, cover in looks if cover is not None]
    guess = "defect" if highest < FIRST_DEFECT and covers and median(covers) < _OUTLINE else "tuber"
    return Survey((batch.settings.binary_masks or guess) == "defect", highest)


def _look_at_mask(batch: Batch, attachments: Attachments) -> tuple[int, float | None] | None:
    """The mask's highest index, and how much of the photo's boxes it covers."""
    source = attachments.images[Role.MASK]
    # Conversion reads it again, and reports what is wrong with it.
    with suppress(TubergradeError):
        if batch.labelmap_for(source) is None:
            mask = batch.read_mask(source)
            labels = next(iter(attachments.labels.values()), None)
            cover = None
            if labels and labels.shapes:
                boxed = area([shape.box for shape in labels.shapes]).sum() * (
                    mask.indices.size if labels.relative else 1
                )
                cover = np.count_nonzero(mask.indices) / max(boxed, 1)
            return max((index for index in mask.used if index != VOID), default=0), cover
    return None


def names_in(folders: Sequence[Path], settings: ConvertSettings) -> tuple[list[str], list[str]]:
    """The classes and the kinds of defect that these batches use. No name is guessed from a file with an error."""
    classes: dict[str, str] = {}
    defects: dict[str, str] = {}
    for folder in folders:
        batch = Batch(folder, roles_of(list_files(folder)), settings.batch(folder.name))
        names = _find_names(batch, settings)
        if batch.problems.sources(Kind.ERROR):
            raise TubergradeError(
                f"data/raw/{folder.name} is added, but its class names cannot be read. Fix it there, then "
                f"`tubergrade run`:\n{batch.problems.listing(*NEEDS_FIXING)}"
            )
        for known, found in zip((classes, defects), names, strict=True):
            known |= {fold(name): name for name in found if fold(name) not in known}
    return list(classes.values()), list(defects.values())


def _find_names(batch: Batch, settings: ConvertSettings) -> tuple[list[str], list[str]]:
    """The classes and the kinds of defect in use, each in its most common spelling."""
    vocabulary = Vocabulary(settings)
    spellings: Counter[str] = Counter()
    uses: Counter[tuple[str, bool]] = Counter()
    painted: dict[str, None] = {}
    for attachments in batch.attached.values():
        for labels in attachments.labels.values():
            for shape, inside in zip(labels.shapes, nested(labels.shapes), strict=True):
                spellings[tidy(shape.name)] += 1
                uses[vocabulary.resolve(shape.name), inside] += 1
        if Role.MASK in attachments.images:
            with suppress(TubergradeError):
                painted |= dict.fromkeys(map(tidy, (batch.labelmap_for(attachments.images[Role.MASK]) or {}).values()))
        if attachments.images.keys() & {Role.MASK, Role.INSTANCES} and not attachments.labels:
            uses[PLAIN_TUBER, False] = 1

    spelled: dict[str, str] = {PLAIN_TUBER: PLAIN_TUBER}
    for name in [*painted, *reversed([name for name, _ in spellings.most_common()]), *settings.aliases.values()]:
        spelled[vocabulary.resolve(name)] = name
    declared: list[str] = []
    for legend in batch.legends(CLASS_FILES):
        with suppress(TubergradeError):
            declared += map(vocabulary.resolve, batch.class_names(legend).values())
    used = {name for name, _ in uses}
    ordered = [name for name in dict.fromkeys([*declared, *sorted(used)]) if name in used]

    def usually(inside: bool) -> list[str]:
        return [name for name in ordered if uses[name, inside] > _USUAL * (uses[name, True] + uses[name, False])]

    classes = usually(inside=False)
    # In a heap, whole tubers' outlines lie inside each other's boxes; a mask's labelmap is the surer word.
    defects = [name for name in [*map(vocabulary.resolve, painted), *usually(True)] if not vocabulary.is_surface(name)]
    survey = survey_masks(batch)
    unnamed = max(survey.highest_index - 1, survey.white_is_defect)
    kinds = [spelled[name] for name in dict.fromkeys(defects)]
    kinds += [f"defect {number}" if unnamed > 1 else "defect" for number in range(len(kinds) + 1, unnamed + 1)]
    return [spelled[name] for name in classes], kinds
