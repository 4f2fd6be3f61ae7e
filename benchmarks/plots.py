"""The docs' plot of speed against accuracy.

python -m benchmarks.plots shapes.png NAME:TIMES_PEER_C:F1...
"""

import sys

from matplotlib.axes import Axes
from matplotlib.figure import Figure


def shapes(axes: Axes, *points: str) -> None:
    for name, speed, f1 in (point.split(":") for point in points):
        axes.plot(float(speed), float(f1), "o", color="tab:blue")
        axes.annotate(name, (float(speed), float(f1)), (6, -3), textcoords="offset points")
    axes.set(xlabel="Throughput, in times peer C's", ylabel="Held-out F1", xscale="log")
    axes.set_xticks([1, 2, 3, 5, 10, 20], labels=["1", "2", "3", "5", "10", "20"])
    axes.margins(0.2)


if __name__ == "__main__":
    output, *values = sys.argv[1:]
    figure = Figure(figsize=(6, 3.4), layout="constrained")
    shapes(figure.add_subplot(), *values)
    figure.savefig(output, dpi=100)
