"""The charts of a scenario, as plotly.js figures."""

import html
import math
from typing import Any

from .cells import Cell, regular
from .summary import times
from .table import Table
from .units import format_size

Figure = dict[str, Any]


def label(text: str) -> str:
    """plotly.js takes tags in its text."""
    return html.escape(text, quote=False)


def axis(title: str, kind: str) -> dict[str, Any]:
    return {"title": {"text": title}, "type": kind, "automargin": True}


def figure(title: str, traces: list[Any], x: dict[str, Any], y: dict[str, Any]) -> Figure:
    layout = {"title": {"text": label(title)}, "xaxis": x, "yaxis": y, "margin": {"t": 50}}
    return {"data": traces, "layout": layout}


def heat_map(table: Table, subject: str, baseline: str) -> Figure:
    data_sizes, holes = table.axes()
    ratios = table.ratios(subject, table.rivals(baseline))
    rows = [[ratios.get(regular(data, hole)) for hole in holes] for data in data_sizes]
    trace = {
        "type": "heatmap",
        "x": [format_size(hole) for hole in holes],
        "y": [format_size(data) for data in data_sizes],
        "z": [[ratio and math.log2(ratio.value) for ratio in row] for row in rows],
        "text": [[times(ratio.value) if ratio else "" for ratio in row] for row in rows],
        "customdata": [[ratio and label(ratio.rival) for ratio in row] for row in rows],
        "texttemplate": "%{text}",
        "hovertemplate": "%{y}/%{x}: %{text}× %{customdata}<extra></extra>",
        "colorscale": [[0, "#b2182b"], [0.5, "#f7f7f7"], [1, "#2166ac"]],
        "colorbar": {"tickvals": [-2, -1, 0, 1, 2], "ticktext": ["¼×", "½×", "1×", "2×", "4×"]},
        "zmin": -2,
        "zmax": 2,
        "xgap": 1,
        "ygap": 1,
    }
    title = f"Speed of {subject} over {baseline}: {table.scenario.name}"
    return figure(
        title, [trace], axis("Hole (bytes)", "category"), axis("Data (bytes)", "category")
    )


def curve(table: Table, contender: str, cells: list[Cell]) -> dict[str, Any]:
    points = [
        (
            label(cell.name),
            median / 1e6,
            [rate / 1e6 for rate in table.entry(cell, contender).rates],
        )
        for cell in cells
        if (median := table.median(cell, contender))
    ]
    return {
        "name": label(contender),
        "mode": "lines+markers" if cells[0].is_regular else "markers",
        "x": [name for name, _, _ in points],
        "y": [median for _, median, _ in points],
        "error_y": {
            "array": [max(rates) - median for _, median, rates in points],
            "arrayminus": [median - min(rates) for _, median, rates in points],
        },
    }


def speeds(table: Table, title: str, cells: list[Cell]) -> Figure:
    traces = [curve(table, contender.name, cells) for contender in table.contenders]
    if model := table.model:
        for name, dash, rates in [
            ("expected", "dash", [model.expected(cell) for cell in cells]),
            ("contiguous I/O", "dot", [model.bandwidth] * len(cells)),
        ]:
            x, y = [label(cell.name) for cell in cells], [rate / 1e6 for rate in rates]
            line = {"color": "#555", "dash": dash}
            traces.append({"name": name, "x": x, "y": y, "mode": "lines", "line": line})
    return figure(title, traces, axis("Data/hole", "category"), axis("Useful MB/s", "log"))


def curves(table: Table) -> list[Figure]:
    cells = table.scenario.cells
    groups = {
        f"Blocks of {format_size(data)}": [c for c in cells if c.is_regular and c.data == data]
        for data in table.axes()[0]
    } | {"Other patterns": [cell for cell in cells if not cell.is_regular]}
    return [speeds(table, title, group) for title, group in groups.items() if group]
