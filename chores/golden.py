"""Recompute the frozen answers of the suites named on the command line, or of all."""

import sys

from wireproof.engine.golden import refresh_fixtures
from wireproof.engine.registry import Registry


def main(names: list[str]) -> None:
    for suite in Registry().chosen(names):
        changed = list(refresh_fixtures(suite))
        print(f"{suite.id}: {len(changed)} answers written", *changed[:10], sep="\n  ")


if __name__ == "__main__":
    main(sys.argv[1:])
