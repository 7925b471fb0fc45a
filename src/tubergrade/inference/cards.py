"""The JSON files that travel with exported networks: their names, preprocessing and thresholds."""

from pathlib import Path
from typing import ClassVar, Literal, Self

from pydantic import BaseModel, ValidationError

from tubergrade.core.errors import TubergradeError
from tubergrade.core.files import write_json
from tubergrade.inference.familiarity import Familiarity

CLASSIFIER = "classifier.onnx"


class Card(BaseModel, frozen=True, defer_build=True):
    """A JSON file in a model's folder."""

    file: ClassVar[str]
    newest_format: ClassVar[int] = 2
    format: int = 1

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / cls.file
        try:
            data = path.read_bytes()
            if Card.model_validate_json(data).format > cls.newest_format:
                raise TubergradeError(f"{folder} was exported by a newer tubergrade; upgrade this one")
            return cls.model_validate_json(data)
        except OSError:
            raise TubergradeError(f"{folder} has no {cls.file}; name a folder from `tubergrade export model`") from None
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            raise TubergradeError(f"{path} is damaged ({place} {first['msg']}); export the model again") from None

    def write(self, folder: Path) -> None:
        write_json(folder / self.file, self.model_dump() | {"format": self.newest_format})


class DetectorCard(Card, frozen=True):
    """Its network takes uint8 RGB, with the longer side `image_size`, padded to multiples of 32."""

    file: ClassVar[str] = "detector.json"
    model: str
    classes: list[str]
    image_size: int
    confidence: float = 0.25
    precision: Literal["float32", "int8"] = "float32"
    zooms: bool = False  # whether it looks again, at twice the side, while the tubers are small
    crop_size: int = 0  # of the classifier's input, if it has one
    crop_margin: float = 0
    familiar: Familiarity = Familiarity()


class SegmenterCard(Card, frozen=True):
    """Its network takes a uint8 RGB crop: the box grown by `margin` on each side, stretched to `image_size` square."""

    file: ClassVar[str] = "segmenter.json"
    model: str
    defects: list[str]  # empty if no training photo had a defect mask
    image_size: int
    margin: float
    regrowths: int = 0  # how often a box may grow, where it cuts the outline off
    snaps: bool = False  # whether an outline is moved onto the edge in the photo
    defect_threshold: float = 0  # on the logit of defect against sound surface
