"""Draws how many times better or worse than each peer Muster is, as SVG."""

import math
from html import escape

from bench.results import Result

# The rows that compare Muster with something else, and not with itself or a budget.
CHARTED = (
    *("uvicorn", "newest_ray", "litserve", "mosec", "mosec_batching", "cpu", "batches", "wake"),
    *("start", "memory", "recovery", "handles", "pipeline", "chunks", "body"),
    *("tasks", "task_pipeline", "calls", "call_pipeline"),
)
WIDTH, ROW_HEIGHT, TOP = 860, 36, 64
BARS_LEFT, BARS_RIGHT = 330, 770

# It paints its own background, since a page's theme need not be the one that the browser reports.
STYLE = """
svg { font: 13px system-ui, sans-serif; fill: #1f2328; stroke: none }
.paper { fill: #fff } .faint { fill: #59636e; font-size: 12px } .grid { stroke: #d1d9e0 }
.met { fill: #0969da } .missed { fill: #bc4c00 } .target { stroke: #1f2328; stroke-width: 2 }
@media (prefers-color-scheme: dark) {
  svg { fill: #f0f6fc } .paper { fill: #0d1117 } .faint { fill: #9198a1 } .grid { stroke: #3d444d }
  .met { fill: #4493f8 } .missed { fill: #f0883e } .target { stroke: #f0f6fc }
}
"""


class _Axis:
    """Logarithmic, over whole powers of ten."""

    def __init__(self, factors: list[float]) -> None:
        low, high = math.floor(math.log10(min(factors))), math.ceil(math.log10(max(factors)))
        self.powers = range(min(low, 0), max(high, 1) + 1)

    def x(self, factor: float) -> int:
        share = (math.log10(factor) - self.powers[0]) / (len(self.powers) - 1)
        return round(BARS_LEFT + share * (BARS_RIGHT - BARS_LEFT))


def draw(results: dict[str, Result]) -> str:
    rows = [results[name] for name in CHARTED if name in results]
    axis = _Axis([factor for row in rows for factor in _factors(row)])
    bottom = TOP + ROW_HEIGHT * len(rows)
    height = bottom + 32
    title = "How many times better Muster is than each peer"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" role="img">',
        f"<title>{title}</title><style>{STYLE}</style>",
        f'<rect class="paper" width="{WIDTH}" height="{height}" rx="6"/>',
        _text(16, 28, title, 'font-size="16" font-weight="600"'),
        _text(16, 48, "Below 1, the peer is better. A tick marks the target.", 'class="faint"'),
    ]
    for power in axis.powers:
        x = axis.x(10**power)
        parts.append(f'<path class="grid" d="M{x} {TOP}V{bottom}"/>')
        parts.append(_text(x, bottom + 18, f"{10**power:,}", 'class="faint" text-anchor="middle"'))
    for index, row in enumerate(rows):
        parts += _bar(row, axis, TOP + index * ROW_HEIGHT)
    return "\n".join([*parts, "</svg>\n"])


def _factors(row: Result) -> tuple[float, float]:
    """The result and its target, turned so that more is better."""
    return (row.ratio, row.at_least) if row.at_least else (1 / row.ratio, 1 / row.at_most)


def _bar(row: Result, axis: _Axis, y: int) -> list[str]:
    factor, target = _factors(row)
    left, right = sorted((axis.x(1), axis.x(factor)))
    kind, note = ("met", "") if row.met else ("missed", ", missed")
    return [
        _text(16, y + 15, row.title),
        _text(16, y + 30, f"against {row.peer}", 'class="faint"'),
        f'<rect class="{kind}" x="{left}" y="{y + 10}" width="{right - left + 1}" height="16"/>',
        f'<path class="target" d="M{axis.x(target)} {y + 6}v24"/>',
        _text(max(right, axis.x(target)) + 8, y + 23, f"{factor:.3g}{note}"),
    ]


def _text(x: int, y: int, text: str, attributes: str = "") -> str:
    return f'<text x="{x}" y="{y}" {attributes}>{escape(text)}</text>'
