"""Which of a batch's lists of names holds for each label file and mask."""

import shlex
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from itertools import combinations
from pathlib import Path, PurePosixPath

from tubergrade.core.errors import TubergradeError
from tubergrade.core.names import fold
from tubergrade.datasets.formats import legends, yolo
from tubergrade.datasets.formats.legends import MASK_LEGENDS, PREDICTED_CLASSES, MaskLegend
from tubergrade.datasets.formats.yolo import ClassList
from tubergrade.datasets.layout import Role, place_of
from tubergrade.datasets.vocabulary import BACKGROUND_NAMES


class LegendFiles:
    def __init__(self, folder: Path, roles: Mapping[str, str], encoding: str, has_shapes: Callable[[], bool]) -> None:
        """`has_shapes` says whether any label file was read, and is first asked after they all were."""
        self._folder, self._encoding, self._has_shapes = folder, encoding, has_shapes
        self._labels = [PurePosixPath(source) for source, role in roles.items() if role == Role.LABELS]
        self._in_folder: dict[PurePosixPath, list[PurePosixPath]] = defaultdict(list)
        for source, role in roles.items():
            if role == Role.LEGEND:
                self._in_folder[PurePosixPath(source).parent].append(PurePosixPath(source))
        self.names = cache(self._names)
        self._class_list = cache(self._class_list_above)
        self._mask_legend = cache(self._mask_legend_above)

    def class_list(self, source: str, photo: str | None) -> ClassList:
        """Give the list that is nearest to a YOLO file, or else to its photo."""
        found = self._class_list(PurePosixPath(source).parent) or self._class_list(
            PurePosixPath(photo or source).parent
        )
        if found is None:
            raise TubergradeError("has class numbers but no names; put a classes.txt or data.yaml beside or above it")
        return found

    def mask_legend(self, source: str) -> MaskLegend | None:
        return self._mask_legend(PurePosixPath(source).parent)

    def declared_classes(self) -> Iterator[str]:
        """Give the names in every list, in their order."""
        for files in self._in_folder.values():
            for file in files:
                with suppress(TubergradeError):
                    yield from (self.names(file) or {}).values()

    def holds_no_names(self, file: PurePosixPath) -> bool:
        """Say whether a file is a legend only by its name. A broken one is reported by each file that needs it."""
        try:
            return not (self.names(file) or self._mask_legend_in(file))
        except TubergradeError:
            return False

    def read_text(self, file: PurePosixPath) -> str:
        try:
            return (self._folder / file).read_text(self._encoding)
        except UnicodeError:
            raise TubergradeError(
                f"{file} is not {self._encoding.removesuffix('-sig')} text; save it as UTF-8, or name the batch's "
                f"`encoding` in params.yaml, as in convert: batches: {{{self._folder.name}: {{encoding: gbk}}}}"
            ) from None

    def _names(self, file: PurePosixPath) -> dict[int, str] | None:
        return legends.read_names(file.name, self.read_text(file)) if legends.is_class_list(file.name) else None

    def _above(self, folder: PurePosixPath) -> list[PurePosixPath]:
        """List the legends in a folder and in those above it, the nearest first."""
        return [file for parent in (folder, *folder.parents) for file in self._in_folder.get(parent, ())]

    def _class_list_above(self, folder: PurePosixPath) -> ClassList | None:
        files = [file for file in self._above(folder) if self.names(file)]
        if not files:
            return None
        # labels/classes.txt and the data.yaml beside labels/ speak of the same rows.
        rivals = [file for file in files if place_of(file) == place_of(files[0])]
        rivals = [file for file in rivals if not self._starts_with_background(file)] or rivals
        lists = {file: self._numbered(file, folder) for file in rivals}
        _require_agreement(lists)
        fullest = max(lists, key=lambda file: len(lists[file]))
        has_keypoints = any("kpt_shape:" in self.read_text(file) for file in files)
        return ClassList(str(fullest), lists[fullest], has_keypoints)

    def _numbered(self, file: PurePosixPath, folder: PurePosixPath) -> dict[int, str]:
        """LabelImg counts a blank line, and others skip it. A row with a blank line's number shows it was skipped."""
        names = self.names(file) or {}
        blanks = set(range(max(names))) - names.keys()
        if (
            blanks
            and file.suffix not in (".yaml", ".yml", ".json")
            and not blanks.isdisjoint(self._numbers(file, folder))
        ):
            return dict(enumerate(names.values()))
        return names

    def _numbers(self, file: PurePosixPath, folder: PurePosixPath) -> Iterator[int]:
        for source in self._labels:
            if source.suffix.lower() == ".txt" and (source.is_relative_to(file.parent) or source.parent == folder):
                for line in (self._folder / source).read_text("utf-8-sig", "replace").splitlines():
                    with suppress(TubergradeError):
                        yield yolo.row_of(line)[0]

    def _starts_with_background(self, file: PurePosixPath) -> bool:
        return fold(next(iter((self.names(file) or {0: ""}).values()))) in BACKGROUND_NAMES

    def _mask_legend_in(self, file: PurePosixPath) -> MaskLegend | None:
        if file.name.lower() not in MASK_LEGENDS:
            return None
        return legends.read_mask_legend(str(file), file.name, self.read_text(file))

    def _mask_legend_above(self, folder: PurePosixPath) -> MaskLegend | None:
        files = self._above(folder)
        for file in files:
            if legend := self._mask_legend_in(file):
                return legend
        lists = []
        for file in files:
            with suppress(TubergradeError):
                lists += [file] if self.names(file) else []
        for file in filter(self._starts_with_background, lists):
            names = [name.strip() for name in (self.names(file) or {}).values() if fold(name) != "__ignore__"]
            return MaskLegend(str(file), by_value=dict(enumerate(names)))
        # Where there are boxes, the list is theirs.
        if lists and not self._has_shapes():
            raise TubergradeError(
                f"{lists[0]} may name its values, but not which is 0; make its first name `background`, or remove it"
            )
        return None


def _require_agreement(lists: Mapping[PurePosixPath, dict[int, str]]) -> None:
    folded = {file: {index: fold(name) for index, name in names.items()} for file, names in lists.items()}
    for predicted in (file for file in lists if file.name == PREDICTED_CLASSES):
        for other in lists:
            if not folded[predicted].items() <= folded[other].items():
                raise _rewritten(other, predicted)
    for first, second in combinations(lists, 2):
        if any(folded[second].get(index, name) != name for index, name in folded[first].items()):
            raise TubergradeError(
                f"{first} and {second} number the classes differently, as happens when LabelImg rewrites classes.txt; "
                "remove the one that the rows were not labelled with"
            )


def _rewritten(file: PurePosixPath, predicted: PurePosixPath) -> TubergradeError:
    command = shlex.join(["labelImg", str(file.parent), str(predicted)])
    return TubergradeError(
        f"{file} is no longer the list that the predictions were written with, so classes may be swapped. LabelImg "
        f"rewrites it unless it is given one. Copy {predicted} over it, start LabelImg in the batch's folder as "
        f"`{command}`, and check the classes in each photo that was saved meanwhile"
    )
