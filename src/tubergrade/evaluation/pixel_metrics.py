"""The second paper's scores, from a confusion matrix of pixels (true by found) and from damage ratios."""

from collections.abc import Sequence

import numpy as np

from tubergrade.core.images import Array
from tubergrade.core.samples import FIRST_DEFECT

BETA = 0.3


def f_beta(precision: float, recall: float, beta: float = BETA) -> float:
    return (1 + beta**2) * precision * recall / (beta**2 * precision + recall) if precision and recall else 0


def class_scores(counts: Array, value: int) -> dict[str, float]:
    right, true, found = counts[value, value], counts[value].sum(), counts[:, value].sum()
    precision, recall = right / max(found, 1), right / max(true, 1)
    overlap = right / max(true + found - right, 1)
    return {"IoU": overlap, "precision": precision, "recall": recall, "F_beta": f_beta(precision, recall)}


def pixel_scores(counts: Array) -> dict[str, float]:
    """Over two classes, as in the paper: defect, and everything else."""
    two = np.add.reduceat(np.add.reduceat(counts, [0, FIRST_DEFECT], 0), [0, FIRST_DEFECT], 1)
    rest, defect = class_scores(two, 0), class_scores(two, 1)
    return {
        "PA": two.trace() / two.sum(),
        "MPA": (rest["recall"] + defect["recall"]) / 2,
        "MIoU": (rest["IoU"] + defect["IoU"]) / 2,
        "defect_IoU": defect.pop("IoU"),
        **defect,
    }


def ratio_scores(ratios: Sequence[tuple[float, float]]) -> dict[str, float]:
    """From each tuber's true and measured ratio. Absolute accuracy flatters, so "no defect" is scored beside it."""
    true, measured = np.transpose(ratios)
    error = np.abs(true - measured).mean()
    return {"absolute_accuracy": 1 - error, "no_defect_accuracy": 1 - true.mean(), "mean_error_points": 100 * error}
