"""Follow tubers from frame to frame. Each is looked for where the belt will have carried it."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from lap import lapjv

from tubergrade.core.geometry import area, overlap
from tubergrade.core.images import Array, Size
from tubergrade.grading.grader import cut_sides
from tubergrade.grading.views import View, Views

_MEMORY = 15  # graded frames for which a tuber may go unseen
_REACH = 0.6  # of a tuber's width: how far it may be from where it is expected
_FEWEST = 3  # views
_WITNESSES = 3
_RECENT = 50  # whole views, which give the usual size
_SAME = 0.6  # of the smaller of two boxes; on a belt, tubers do not lie on one another


@dataclass(eq=False)
class Track:
    first: View
    last: View
    start: Array
    place: Array  # its centre in the last view
    whole: Views = field(default_factory=lambda: Views(_WITNESSES))
    poor: Views = field(default_factory=lambda: Views(_WITNESSES))  # cut by the frame, or faint
    unseen: int = 0
    number: int | None = None  # once it is known to be a tuber

    @property
    def views(self) -> Views:
        """Every tuber is cut as it comes and goes, so those views count only where there is no other."""
        return self.whole if self.whole.count else self.poor

    @property
    def seen(self) -> int:
        return self.whole.count + self.poor.count


class Belt:
    def __init__(self) -> None:
        self._tracks: list[Track] = []
        self._sizes: deque[Array] = deque(maxlen=_RECENT)
        self._usual = np.ones(2)  # a whole box's width and height
        self._velocity = np.zeros(2)  # pixels a frame
        self.tubers = 0
        self.whole_views = self.stray_views = 0  # the stray ones are in no tuber's record

    def follow(self, frame: int, size: Size, views: Sequence[View]) -> list[Track]:
        """The tracks of the tubers in sight. The views come surest first."""
        views = _distinct(views)
        places = self._places(views, size)
        links = self._links(frame, places)
        for track in self._tracks:
            track.unseen += 1
        tracks, moves = [], []
        for position, (view, place) in enumerate(zip(views, places, strict=True)):
            if position in links:
                track = links[position]
                # A faint thing may be a part of the machine, which does not move with the belt.
                if not view.faint:
                    moves.append((place - track.place) / (frame - (track.last.frame or 0)))
            else:
                track = Track(view, view, place, place)
                self._tracks.append(track)
            tracks.append(track)
            (track.whole if view.is_whole else track.poor).add(view)
            track.last, track.place, track.unseen = view, place, 0
            self.whole_views += view.is_whole
            # What only flickers at the edge is no tuber; one that rides along the edge is.
            if track.whole.count or np.linalg.norm(place - track.start) > self._usual.max():
                self._count(track)
        if moves:
            self._velocity = (self._velocity + np.median(moves, 0)) / 2
        return tracks

    def gone(self, frame: int, size: Size) -> list[Track]:
        """The tubers that have left the frame, or have not been seen for long."""

        def has_left(track: Track) -> bool:
            outside = abs(2 * self._expected(track, frame) - size) > np.add(size, self._usual)
            return track.unseen > _MEMORY or (track.unseen > 0 and bool(outside.any()))

        return self._close([track for track in self._tracks if has_left(track)])

    def rest(self) -> list[Track]:
        """The tubers that are still in sight at the end."""
        for track in self._tracks:
            self._count(track)
        return self._close(self._tracks)

    def _links(self, frame: int, places: Array) -> dict[int, Track]:
        """Match places, by their position, with tracks, so that the squared distances add up to the least."""
        if not self._tracks or not len(places):
            return {}
        expected = np.array([self._expected(track, frame) for track in self._tracks])
        squared_distances = np.square(places[:, None] - expected).sum(2)
        reach = _REACH * self._usual.min()
        _, matches, _ = lapjv(squared_distances, extend_cost=True, cost_limit=reach**2)
        return {position: self._tracks[match] for position, match in enumerate(matches) if match >= 0}

    def _places(self, views: Sequence[View], size: Size) -> Array:
        """Centres. A cut box is first grown to the usual size, so that it moves at the belt's speed."""
        boxes = np.reshape([view.tuber.box for view in views], (-1, 2, 2))
        cut = np.array([cut_sides(view.tuber.box, size) for view in views], bool).reshape(-1, 2, 2)
        sides = boxes[:, 1] - boxes[:, 0]
        self._sizes.extend(sides[~cut.any((1, 2))])
        if views:
            self._usual = np.median(self._sizes, 0) if self._sizes else np.full(2, 0.75 * sides.max())
        hidden = (self._usual - sides).clip(0)
        return boxes.mean(1) + hidden / 2 * cut[:, 1] - hidden / 2 * cut[:, 0]

    def _count(self, track: Track) -> None:
        if track.number is None and track.seen >= _FEWEST:
            self.tubers = track.number = self.tubers + 1

    def _close(self, tracks: list[Track]) -> list[Track]:
        self._tracks = [track for track in self._tracks if track not in tracks]
        self.stray_views += sum(track.whole.count for track in tracks if not track.number)
        return [track for track in tracks if track.number]

    def _expected(self, track: Track, frame: int) -> Array:
        return track.place + self._velocity * (frame - (track.last.frame or 0))


def _distinct(views: Sequence[View]) -> list[View]:
    """A second box on one tuber would start a second track."""
    boxes = np.reshape([view.tuber.box for view in views], (-1, 4))
    same = overlap(boxes, boxes) > _SAME * np.minimum.outer(area(boxes), area(boxes))
    return [view for position, view in enumerate(views) if not same[position, :position].any()]
