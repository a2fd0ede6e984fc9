"""Writes results as a Markdown table and as an SVG chart."""

import math
from html import escape
from typing import NamedTuple

HEADER = "| Job | Seconds | Times as fast as |\n| --- | --- | --- |"


class Result(NamedTuple):
    title: str
    seconds: float
    speedups: list[tuple[float, str]]  # over each peer, the fastest peer first


def two_digits(x: float) -> str:
    rounded = float(f"{x:.2g}")
    return f"{rounded:.{max(0, 1 - math.floor(math.log10(rounded)))}f}"


def table_row(result: Result) -> str:
    speedups = ", ".join(f"{two_digits(ratio)} {peer}" for ratio, peer in result.speedups)
    return f"| {result.title} | {two_digits(result.seconds)} | {speedups or 'no peer present'} |"


def chart(results: list[Result]) -> str:
    """Draws a bar from 1 to each job's speed-up over its fastest peer, on a log scale."""
    bars = [(result.title, *result.speedups[0]) for result in results if result.speedups]
    logs = [math.log10(ratio) for _, ratio, _ in bars]
    least, most = min([0, *logs]), max([1, *logs])
    width, left, span, top, pitch = 900, 400, 370, 40, 18
    bottom = top + pitch * len(bars)

    def x(ratio: float) -> int:
        return round(left + span * (math.log10(ratio) - least) / (most - least))

    def text(at: int, y: int, anchor: str, words: str) -> str:
        return f'<text x="{at}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 30}"'
        f' viewBox="0 0 {width} {bottom + 30}" font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(width // 2, 22, "middle", "Times as fast as the fastest peer timed, on one core (log scale)"),
    ]
    for tick in (10**power for power in range(math.ceil(least), math.floor(most) + 1)):
        parts.append(f'<path d="M{x(tick)} {top}V{bottom}" stroke="#ccc"/>')
        parts.append(text(x(tick), bottom + 16, "middle", f"{tick:g}×"))
    for i, (title, ratio, peer) in enumerate(bars):
        y, colour = top + pitch * i + pitch // 2, "#2b7bba" if ratio >= 1 else "#d1495b"
        parts.append(text(left - 8, y + 4, "end", title))
        parts.append(f'<path d="M{x(1)} {y}H{x(ratio)}" stroke="{colour}" stroke-width="12"/>')
        parts.append(text(x(max(ratio, 1)) + 5, y + 4, "start", f"{two_digits(ratio)}× {peer}"))
    return "\n".join([*parts, "</svg>\n"])
