"""Times a piece of work, and prints it beside its baseline."""

import argparse
import statistics
import time


def is_quick(description):
    """Read the command line of a benchmark that has no option but --quick."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--quick", action="store_true")
    return parser.parse_args().quick


def seconds(work, *arguments, clock=time.perf_counter):
    start = clock()
    work(*arguments)
    return clock() - start


def best(repeats, work, *arguments, clock=time.perf_counter):
    return min(seconds(work, *arguments, clock=clock) for _ in range(repeats))


def median(repeats, work, *arguments):
    return statistics.median(seconds(work, *arguments) for _ in range(repeats))


def show_heading():
    print(f"{'work':<42}{'ssisdb':>9}     {'baseline':<37}{'ratio':>7}  target")


def show(work, ours, against, theirs, target="", unit="s"):
    figures = f"{ours:>9.2f} {unit:<3} {against:<24}{theirs:>9.2f} {unit:<3}{ours / theirs:>7.2f}"
    print(f"{work:<42}{figures}  {target}", flush=True)
