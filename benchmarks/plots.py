"""The docs' plots of distillation and of speed against accuracy.

python -m benchmarks.plots curve.png curve RUN/scores.json MILLION_TOKENS_PER_EPOCH TEACHER_F1
python -m benchmarks.plots shapes.png shapes NAME:TIMES_PEER_C:F1...
"""

import json
import sys
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure


def curve(axes: Axes, scores_file: str, per_epoch: str, teacher: str) -> None:
    scores = [100 * score for score in json.loads(Path(scores_file).read_text())]
    tokens = [float(per_epoch) * (epoch + 1) for epoch in range(len(scores))]
    axes.plot(tokens, scores, "o-", label="student")
    axes.axhline(float(teacher), color="grey", linestyle="--", label="teachers")
    axes.set(xlabel="Million tokens distilled", ylabel="Held-out F1", xlim=(0, None))
    axes.legend(loc="lower right")


def shapes(axes: Axes, *points: str) -> None:
    for name, speed, f1 in (point.split(":") for point in points):
        axes.plot(float(speed), float(f1), "o", color="tab:blue")
        axes.annotate(name, (float(speed), float(f1)), (6, -3), textcoords="offset points")
    axes.set(xlabel="Throughput, in times peer C's", ylabel="Held-out F1", xscale="log")
    axes.set_xticks([1, 2, 3, 5, 10, 20], labels=["1", "2", "3", "5", "10", "20"])
    axes.margins(0.2)


if __name__ == "__main__":
    output, kind, *values = sys.argv[1:]
    figure = Figure(figsize=(6, 3.4), layout="constrained")
    {"curve": curve, "shapes": shapes}[kind](figure.add_subplot(), *values)
    figure.savefig(output, dpi=100)
