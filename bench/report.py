"""Keeps the recorded figures, and writes the table and the chart of the docs from them."""

import dataclasses
import json

from bench import chart
from bench.isolation import ROOT
from bench.results import Result, Settings
from bench.rows import ROWS

FIGURES = ROOT / "bench" / "figures.json"
PAGE = ROOT / "docs" / "performance.md"
CHART = ROOT / "docs" / "performance.svg"
BEGIN, END = "<!-- `--record` writes this table. -->\n", "\n<!-- Its end. -->"


def table(results: dict[str, Result]) -> str:
    lines = ["| Row | What | Muster | Against | Ratio | Target |", "|---|---|---|---|---|---|"]
    lines += [f"| `{name}` {result.as_markdown()}" for name, result in results.items()]
    return "\n".join(lines)


def record(name: str, result: Result, settings: Settings) -> None:
    """Replaces that row, and keeps the others."""
    rows = json.loads(FIGURES.read_text())
    rows[name] = dataclasses.asdict(settings) | {"result": dataclasses.asdict(result)}
    rows = {name: rows[name] for name in ROWS if name in rows}
    FIGURES.write_text(json.dumps(rows, indent=1, ensure_ascii=False) + "\n")
    publish()


def publish() -> None:
    rows = json.loads(FIGURES.read_text())
    results = {name: Result(**row["result"]) for name, row in rows.items()}
    before, rest = PAGE.read_text().split(BEGIN)
    _, after = rest.split(END)
    PAGE.write_text(f"{before}{BEGIN}\n{table(results)}\n{END}{after}")
    CHART.write_text(chart.draw(results))


if __name__ == "__main__":
    publish()
