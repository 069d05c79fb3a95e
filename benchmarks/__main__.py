"""Every benchmark: `python -m benchmarks [--seed N] [--data FOLDER]`."""

from benchmarks import curved, decisions, linear, networks, scale, selection, tables
from benchmarks.timing import main

if __name__ == "__main__":
    areas = linear, scale, selection, curved, decisions, networks, tables
    main(*(area.comparisons for area in areas))
