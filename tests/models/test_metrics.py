import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from tubergrade.evaluation import box_metrics as metrics
from tubergrade.evaluation.box_metrics import Boxes
from tubergrade.evaluation.pixel_metrics import f_beta, pixel_scores, ratio_scores
from tubergrade.inference.candidates import Candidates


def boxes(*rows):
    table = np.reshape(rows, (-1, 6))
    return Boxes(table[:, :4], table[:, 4].astype(int), table[:, 5])


def coco(photos):
    items = [
        {"image_id": n, "category_id": int(label), "bbox": [*c[:2], *(c[2:] - c[:2])], "score": score, "iscrowd": 0}
        for n, own in enumerate(photos)
        for c, label, score in zip(own.corners, own.classes, own.scores, strict=True)
    ]
    index = COCO()
    index.dataset = {
        "images": [{"id": n} for n in range(len(photos))],
        "categories": [{"id": label} for label in range(4)],
        "annotations": [item | {"id": n, "area": 1} for n, item in enumerate(items, 1)],
    }
    index.createIndex()
    return index


@given(st.integers(0, 10**6))
def test_map_equals_pycocotools(seed):
    rng, pairs = np.random.default_rng(seed), []
    for count in [3, *rng.integers(0, 6, 7)]:
        corners = np.tile(rng.uniform(0, 60, (count, 2)), 2) + rng.uniform(20, 40, (count, 4)) * [0, 0, 1, 1]
        true = Boxes(corners, rng.integers(0, 3, count), np.ones(count))
        near = true[rng.integers(0, max(count, 1), 2 * count)]
        labels = np.where(rng.random(len(near)) < 0.7, near.classes, rng.integers(0, 4, len(near)))
        scores = np.sort(rng.random(len(near)))[::-1]
        pairs.append((Boxes(near.corners + rng.normal(0, 2, (len(near), 4)), labels, scores), true))
    reference = COCOeval(coco([true for _, true in pairs]), coco([found for found, _ in pairs]), "bbox")
    reference.evaluate(), reference.accumulate(), reference.summarize()
    curves = [curve for label in range(4) if (curve := metrics.precision_curves(pairs, label)) is not None]
    scores = metrics.Rankings(pairs, 4).map50(np.ones(len(pairs))), np.mean(curves)
    assert scores == pytest.approx(reference.stats[[1, 0]], abs=1e-9)


def test_confusion_counts_wrong_classes_misses_and_false_boxes():
    true = boxes((0, 0, 9, 9, 0, 1), (20, 0, 29, 9, 0, 1), (40, 0, 49, 9, 1, 1))
    found = boxes((0, 0, 9, 9, 0, 0.9), (20, 0, 29, 9, 1, 0.8), (0, 0, 9, 8, 0, 0.3))
    counts = metrics.confusion([(found, true)], 2)
    assert counts.tolist() == [[1, 1, 0], [0, 0, 1], [1, 0, 0]]
    assert metrics.precision_recall_f1(counts).tolist() == [[0.5, 0], [0.5, 0], [0.5, 0]]
    assert metrics.best_threshold([(found, true)]) == pytest.approx(0.55, abs=0.011)


@pytest.mark.parametrize(("precision", "recall", "expected"), [(82.13, 95.03, 83.06), (85.49, 75.91, 84.61)])
def test_f_beta_gives_the_papers_table(precision, recall, expected):
    assert f_beta(precision, recall) == pytest.approx(expected, abs=0.005)


def test_pixel_scores_pool_the_kinds_of_defect():
    counts = np.array([[50, 5, 0, 0], [5, 28, 1, 1], [0, 4, 2, 1], [0, 0, 1, 2]])
    scores = pixel_scores(counts)
    assert (scores["PA"], scores["defect_IoU"], scores["precision"], scores["recall"]) == (0.94, 0.5, 0.75, 0.6)
    assert (scores["MIoU"], scores["MPA"]) == pytest.approx(((88 / 94 + 0.5) / 2, (88 / 90 + 0.6) / 2))


def test_absolute_accuracy_stands_beside_answering_no_defect():
    expected = {"absolute_accuracy": 0.985, "no_defect_accuracy": 0.95, "mean_error_points": 1.5}
    assert ratio_scores([(0.1, 0.08), (0, 0.01)]) == pytest.approx(expected)


def test_a_tuber_is_one_find_however_many_classes_fire():
    boxes = np.array([[0, 0, 10, 10], [0, 0, 10, 12], [20, 0, 30, 10]], float)
    merged = Candidates(boxes, np.array([[0.8, 0.1], [0.1, 0.4], [0.2, 0.6]])).merged(0.3)
    assert merged.scores.argmax(1).tolist() == [0, 1]
    assert merged.boxes == pytest.approx(np.array([[0, 0, 10, 10.4], [20, 0, 30, 10]]))
