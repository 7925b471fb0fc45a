"""The page that shows a lot."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from tubergrade.grading.gallery import Gallery
from tubergrade.grading.pictures import GRADE_COLOURS, Picture
from tubergrade.grading.summary import LotSummary
from tubergrade.reporting.drawing import defect_colour
from tubergrade.reporting.pages import histogram, write_page


def write_report(
    path: Path,
    lot: LotSummary,
    defects: Sequence[str],
    gallery: Gallery,
    pictures: Sequence[Picture],
    damage_ratios: Sequence[float],
    lengths: Sequence[float],
) -> None:
    write_page(
        path,
        lot=lot,
        date=datetime.fromisoformat(lot.date).strftime("%Y-%m-%d at %H:%M (%Z)"),
        grade_colours=GRADE_COLOURS,
        defect_colours={kind: defect_colour(position) for position, kind in enumerate(defects)},
        damage=histogram([100 * ratio for ratio in damage_ratios]),
        lengths=histogram(lengths, start=0.9 * min(lengths, default=0)),
        pictures=pictures,
        picture_numbers={picture.name: number for number, picture in enumerate(pictures, 1)},
        cards=gallery.cards,
        rows=gallery.rows,
    )
