"""python -m bench [ROW...]: prints each row as a ratio, and fails if one misses its target."""

import argparse
import sys

from bench.rows import ROWS, Settings


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of {', '.join(ROWS)}; default all")
    parser.add_argument("--rounds", type=int, default=3, help="figures are medians of this many")
    parser.add_argument("--seconds", type=int, default=5, help="of load, for each figure")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(ROWS):
        parser.error(f"no such row: {', '.join(sorted(unknown))}")
    if min(arguments.rounds, arguments.seconds) < 1:
        parser.error("--rounds and --seconds must be at least 1")

    settings = Settings(arguments.rounds, arguments.seconds)
    results = [ROWS[name](settings) for name in arguments.rows or ROWS]
    print("\n| Row | Muster | Against | Ratio | Target | |\n|---|---|---|---|---|---|")
    for result in results:
        print(result.as_markdown())
    return 0 if all(result.met for result in results) else 1


if __name__ == "__main__":
    sys.exit(main())
