"""The plots that a model's run shows."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from tubergrade.core.images import Array


@contextmanager
def figure(path: Path, width: float, height: float) -> Iterator[Figure]:
    # Class names are plain text, and may hold letters that the font lacks.
    with matplotlib.rc_context({"text.parse_math": False}), warnings.catch_warnings(action="ignore"):
        canvas = Figure((width, height), layout="constrained")
        yield canvas
        canvas.savefig(path, dpi=100)


def plot_curve(path: Path, curve: Sequence[Mapping[str, float]]) -> None:
    with figure(path, 9, 3.2) as canvas:
        losses, scores = canvas.subplots(1, 2)
        for name in list(curve[0])[1:]:
            axes = losses if name.endswith("loss") else scores
            axes.plot([row["epoch"] for row in curve], [row[name] for row in curve], ".-", label=name)
            axes.set_xlabel("epoch")
            axes.xaxis.get_major_locator().set_params(integer=True)
            axes.legend()


def plot_confusion(path: Path, counts: Array, classes: Sequence[str]) -> None:
    shares = counts / counts.sum(1, keepdims=True).clip(1)
    with figure(path, 4.5 + 0.5 * len(counts), 2.5 + 0.5 * len(counts)) as canvas:
        axes = canvas.subplots()
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for row, values in enumerate(counts):
            for column, count in enumerate(values):
                colour = "white" if shares[row, column] > 0.5 else "black"
                axes.text(column, row, str(count or ""), ha="center", va="center", color=colour)
        rates = [f"{name} ({shares[i, i]:.0%})" if counts[i].any() else name for i, name in enumerate(classes)]
        axes.set_xticks(range(len(counts)), [*classes, "missed"], rotation=35, ha="right")
        axes.set_yticks(range(len(counts)), [*rates, "no tuber"])
        axes.set(xlabel="found as", ylabel="true class (recognition rate)", title="Test tubers")


def plot_precision(path: Path, curves: Mapping[str, Array]) -> None:
    with figure(path, 7.5, 4.2) as canvas:
        axes = canvas.subplots()
        lines = [axes.plot([step / (len(c) - 1) for step in range(len(c))], c)[0] for c in curves.values()]
        canvas.legend(lines, [f"{name} {c.mean():.2f}" for name, c in curves.items()], loc="outside right upper")
        axes.set(xlabel="recall", ylabel="precision", title="Test, at IoU 0.5", xlim=(0, 1), ylim=(0, 1.02))


def plot_ratios(path: Path, ratios: Sequence[tuple[float, float]]) -> None:
    with figure(path, 4.8, 4.6) as canvas:
        axes = canvas.subplots()
        axes.axline((0, 0), slope=1, color="grey", linewidth=1)
        axes.plot([100 * true for true, _ in ratios], [100 * measured for _, measured in ratios], ".", alpha=0.7)
        axes.set(xlabel="true damage ratio (%)", ylabel="measured (%)", title="Test tubers")
