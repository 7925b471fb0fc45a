"""The names that a batch uses: its classes, and its kinds of defect."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from tubergrade.core.errors import TubergradeError
from tubergrade.core.images import opened
from tubergrade.core.names import fold, tidy
from tubergrade.datasets.batch import Attachments, Batch
from tubergrade.datasets.drawn import nested, once_each, regions_of
from tubergrade.datasets.formats.shapes import Labels
from tubergrade.datasets.frames import Frame
from tubergrade.datasets.layout import Role, list_files, roles_of
from tubergrade.datasets.mask_meaning import survey_masks
from tubergrade.datasets.problems import NEEDS_FIXING, Kind
from tubergrade.datasets.settings import ConvertSettings
from tubergrade.datasets.vocabulary import PLAIN_TUBER, Vocabulary

_USUAL = 0.2  # a name counts as a class, or as a defect, if this share of its shapes look like one


def open_batch(folder: Path, settings: ConvertSettings) -> Batch:
    """Read a batch's label files, but none of its photos."""
    return Batch(folder, roles_of(list_files(folder)), settings.batch(folder.name))


def names_in(folders: Sequence[Path], settings: ConvertSettings) -> tuple[list[str], list[str]]:
    """The classes and the kinds of defect that these batches use. No name is guessed from a file with an error."""
    classes: dict[str, str] = {}
    defects: dict[str, str] = {}
    for folder in folders:
        batch = open_batch(folder, settings)
        if batch.problems.sources(Kind.ERROR):
            listing = batch.problems.listing(*NEEDS_FIXING)
            raise TubergradeError(f"the class names of batch '{folder.name}' cannot be read:\n{listing}")
        for known, found in zip((classes, defects), _find_names(batch, Vocabulary(settings)), strict=True):
            known |= {fold(name): name for name in found if fold(name) not in known}
    return list(classes.values()), list(defects.values())


def _find_names(batch: Batch, vocabulary: Vocabulary) -> tuple[list[str], list[str]]:
    """The classes and the kinds of defect in use, each in its most common spelling."""
    spellings: Counter[str] = Counter()
    uses: Counter[tuple[str, bool]] = Counter()
    painted: dict[str, None] = {}
    for photo, attachments in batch.attached.items():
        for labels in attachments.labels.values():
            spellings.update(tidy(shape.name) for shape in labels.shapes)
            for name, is_nested in _uses(labels, batch.folder / photo, vocabulary):
                uses[vocabulary.resolve(name), is_nested] += 1
        with suppress(TubergradeError):
            if Role.MASK in attachments.images and (legend := batch.legends.mask_legend(attachments.images[Role.MASK])):
                painted |= dict.fromkeys(map(tidy, legend.names))
        if not uses[PLAIN_TUBER, False] and _only_its_mask_shows_tubers(batch, attachments):
            uses[PLAIN_TUBER, False] = 1

    spelled: dict[str, str] = {PLAIN_TUBER: PLAIN_TUBER}
    commonest_last = reversed([name for name, _ in spellings.most_common()])
    for name in [*painted, *commonest_last, *vocabulary.settings.aliases.values()]:
        spelled[vocabulary.resolve(name)] = name
    declared = map(vocabulary.resolve, batch.legends.declared_classes())
    used = {name for name, _ in uses if not vocabulary.is_background(name)}
    ordered = [name for name in dict.fromkeys([*declared, *sorted(used)]) if name in used]

    def usually(inside: bool) -> list[str]:
        return [name for name in ordered if uses[name, inside] > _USUAL * (uses[name, True] + uses[name, False])]

    defects = [name for name in [*map(vocabulary.resolve, painted), *usually(True)] if not vocabulary.is_surface(name)]
    survey = survey_masks(batch)
    unnamed = max(survey.kinds, survey.white_is_defect)
    kinds = [spelled[name] for name in dict.fromkeys(defects)]
    kinds += [f"defect {number}" if unnamed > 1 else "defect" for number in range(len(kinds) + 1, unnamed + 1)]
    return [spelled[name] for name in usually(inside=False)], kinds


def _uses(labels: Labels, photo: Path, vocabulary: Vocabulary) -> Iterator[tuple[str, bool]]:
    """Give each tuber's and each spot's name, with whether it lies on a larger shape."""
    if not any(shape.polygons or shape.bitmap for shape in labels.shapes):
        yield from ((shape.name, False) for shape in labels.shapes)
        return
    # Conversion reports a broken photo.
    with suppress(TubergradeError), opened(photo) as image:
        # A square holds the shapes whichever way up they were drawn.
        size = image.size if labels.relative else (max(image.size), max(image.size))
        regions, _ = regions_of(labels, Frame(labels.size or size))
        placed = list(zip(regions, nested(regions), strict=True))
        tubers, _ = once_each([region for region, is_nested in placed if not is_nested], vocabulary)
        yield from ((region.name, True) for region, is_nested in placed if is_nested)
        yield from ((tuber.name, False) for tuber in tubers)


def _only_its_mask_shows_tubers(batch: Batch, attachments: Attachments) -> bool:
    if any(labels.shapes for labels in attachments.labels.values()):
        return False
    if attachments.labels and Role.MASK in attachments.images:
        with suppress(TubergradeError):
            return len(batch.read_mask(attachments.images[Role.MASK]).used) > 1
    return bool(attachments.images.keys() & {Role.MASK, Role.INSTANCES})
