"""What a name in a label file means: a tuber's class, a kind of defect, sound surface or background."""

import difflib
import json
from collections.abc import Sequence

from tubergrade.core.errors import TubergradeError
from tubergrade.core.names import fold, tidy
from tubergrade.core.samples import BACKGROUND, FIRST_DEFECT, SOUND
from tubergrade.datasets.settings import ConvertSettings

PLAIN_TUBER = "tuber"  # the class of a tuber that only a mask shows
BACKGROUND_NAMES = ("background", "_background_", "__background__", "__ignore__", "unlabeled", "void")
_PLAIN_NAMES = (PLAIN_TUBER, "potato")


class Vocabulary:
    def __init__(self, settings: ConvertSettings) -> None:
        self.settings = settings
        self._aliases = {fold(alias): fold(name) for alias, name in settings.aliases.items()}
        self._classes = {fold(name): name for name in settings.classes}
        self._defects = {fold(name): value for value, name in enumerate(settings.defects, FIRST_DEFECT)}
        self._surface = dict.fromkeys(map(fold, settings.surface), SOUND) | dict.fromkeys(BACKGROUND_NAMES, BACKGROUND)

    def resolve(self, name: str) -> str:
        return self._aliases.get(fold(name), fold(name))

    def is_defect(self, name: str, nested: bool) -> bool:
        """`scab` may name both a tuber's class and a spot on it; then the spot is the one inside another shape."""
        return self.resolve(name) in self._defects and (nested or self.resolve(name) not in self._classes)

    def is_surface(self, name: str) -> bool:
        return self.resolve(name) in self._surface

    def is_background(self, name: str) -> bool:
        return self.resolve(name) in BACKGROUND_NAMES and self.resolve(name) not in self._classes

    def is_plain(self, name: str) -> bool:
        """Whether it says only that the thing is a tuber, and nothing of its condition."""
        return self.resolve(name) in _PLAIN_NAMES

    def class_of(self, name: str) -> str:
        if self.resolve(name) not in self._classes:
            raise _unknown(name, self.settings.classes, "classes")
        return self._classes[self.resolve(name)]

    def plain_class(self) -> str:
        """Give the class of a tuber that only a mask shows."""
        if self.resolve(PLAIN_TUBER) not in self._classes:
            raise TubergradeError(
                f'has a mask but no boxes, so its tubers have no class; draw boxes, or add "{PLAIN_TUBER}" to '
                "convert.classes in params.yaml"
            )
        return self.class_of(PLAIN_TUBER)

    def mask_value(self, name: str) -> int:
        value = self._surface.get(self.resolve(name), self._defects.get(self.resolve(name)))
        if value is None:
            raise _unknown(name, self.settings.defects, "defects")
        return value


def _unknown(name: str, known: Sequence[str], key: str) -> TubergradeError:
    quoted = json.dumps(tidy(name), ensure_ascii=False)
    message = f"the name {quoted} is not in convert.{key} of params.yaml. "
    by_fold = {fold(each): each for each in known}
    for closest in difflib.get_close_matches(fold(name), by_fold, 1, 0):
        target = json.dumps(by_fold[closest], ensure_ascii=False)
        message += f"The closest is {target}: if it means that, add `{quoted}: {target}` under convert.aliases. "
    return TubergradeError(message + f"If it is new, add {quoted} to convert.{key}")
