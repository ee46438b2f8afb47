from pathlib import Path

from matplotlib.figure import Figure

from recommender.evaluation.comparison import Comparison

COLUMNS = 4


def draw_chart(comparison: Comparison, path: Path) -> None:
    """One panel of bars for each metric."""
    metrics, methods = comparison.metrics, list(comparison.figures)
    rows = -(-len(metrics) // COLUMNS)
    figure = Figure(figsize=(3.2 * COLUMNS, (0.7 + 0.25 * len(methods)) * rows), layout="tight")
    colours = ["#c2410c" if name in ("gaussian", "discrete") else "#94a3b8" for name in methods]
    for number, metric in enumerate(metrics, start=1):
        axes = figure.add_subplot(rows, COLUMNS, number, title=metric, xticks=[], frame_on=False)
        values = [comparison.figures[name].get(metric, float("nan")) for name in methods]
        axes.bar_label(axes.barh(methods, values, color=colours), fmt="%.3g", padding=3)
        axes.invert_yaxis()
        axes.margins(x=0.25)
        axes.tick_params(length=0)
    figure.savefig(path)
