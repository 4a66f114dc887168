"""A summary for the terminal, or as Markdown."""

import re
from collections.abc import Sequence

from .summary import Summary


def printable(text: str) -> str:
    """A name from a log must not steer the terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def columns(rows: Sequence[Sequence[str]], align: str) -> str:
    widths = [max(map(len, column)) for column in zip(*rows)]
    return "\n".join(
        "  ".join(f"{text:{align}{width}}" for text, width in zip(row, widths)).rstrip()
        for row in rows
    )


def plain(summary: Summary) -> str:
    blocks = [
        f"== {summary.title} ==",
        "\n".join(f"! {fault}" for fault in summary.faults),
        columns(summary.findings, "<"),
        f"\n{summary.matrix_title}",
        columns(summary.matrix, ">"),
        columns(summary.others, "<"),
    ]
    return "\n".join(filter(None, blocks)) + "\n"


def escape(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&]", r"\\\g<0>", " ".join(text.split()))


def markdown_table(rows: Sequence[Sequence[str]], rule: str) -> str:
    if len(rows) < 2:
        return ""
    lines = [[escape(text) for text in row] for row in rows]
    lines.insert(1, [rule] * len(rows[0]))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def markdown(summary: Summary) -> str:
    blocks = [
        f"### {escape(summary.title)}",
        "\n".join(f"- **{escape(fault)}**" for fault in summary.faults),
        markdown_table([("Measure", "Result"), *summary.findings], "---"),
        f"{escape(summary.matrix_title)}:",
        markdown_table(summary.matrix, "---:"),
        markdown_table([("Pattern", "Ratio"), *summary.others], "---"),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"
