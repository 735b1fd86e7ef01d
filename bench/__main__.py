"""python -m bench [ROW...]: prints each row as a ratio, and fails if one misses its target."""

import argparse
import sys

from bench import report
from bench.results import Settings
from bench.rows import ROWS


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of {', '.join(ROWS)}; default all")
    parser.add_argument("--rounds", type=int, default=3, help="figures are medians of this many")
    parser.add_argument("--seconds", type=int, default=5, help="of load, for each figure")
    parser.add_argument("--record", action="store_true", help="put the figures in the docs")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(ROWS):
        parser.error(f"no such row: {', '.join(sorted(unknown))}")
    if min(arguments.rounds, arguments.seconds) < 1:
        parser.error("--rounds and --seconds must be at least 1")

    settings = Settings(arguments.rounds, arguments.seconds)
    results = {}
    for name in arguments.rows or ROWS:
        results[name] = ROWS[name](settings)
        if arguments.record:  # Now, so that a later row's failure loses nothing.
            report.record(name, results[name], settings)
    print(f"\n{report.table(results)}")
    return 0 if all(result.met for result in results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
