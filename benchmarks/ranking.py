"""Times a table of cases against their baselines at two sizes ten apart, and prints them with the worst first."""

import argparse
import resource
import time
from collections.abc import Callable
from dataclasses import dataclass

TARGET = 3
STEEP = 2  # times the growth that the job needs


@dataclass
class Trial:
    """`check` is given the result of each side in turn, and `reset` runs before each. Neither is timed."""

    ours: Callable
    theirs: Callable
    check: Callable
    reset: Callable = lambda: None


def cpu_time():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


CLOCKS = {"CPU": cpu_time, "wall": time.perf_counter}


class Cases:
    """`growth` is how many times as long a job should take at ten times the size."""

    def __init__(self, description, clock="CPU", growth=10, repeats=3):
        self._description, self._clock, self._growth, self._repeats = description, clock, growth, repeats
        self._cases = {}

    def add(self, label, size, baseline, *arguments, growth=None):
        """Register a function that takes the bench, a size and `arguments`, and returns a Trial. A size may be None."""

        def register(prepare):
            self._cases[label] = (size, baseline, growth or self._growth, prepare, arguments)
            return prepare

        return register

    def run(self, open_bench):
        parser = argparse.ArgumentParser(description=self._description, formatter_class=argparse.RawTextHelpFormatter)
        parser.add_argument("--clock", choices=CLOCKS, default=self._clock, help="CPU time leaves the servers out")
        parser.add_argument("words", nargs="*", help="only the cases that hold one of these")
        options = parser.parse_args()
        head = f"{f'{options.clock} ms, the best of {self._repeats}':<50}{'baseline':<19}"
        head += f"{'size':>10}{'ssisdb':>9}{'ratio':>7} " * 2 + f"{'growth':>8}"
        print(head, flush=True)
        clock, lines = CLOCKS[options.clock], []
        with open_bench() as bench:
            for label, (size, baseline, growth, prepare, arguments) in self._cases.items():
                if not options.words or any(word in label for word in options.words):
                    sizes = (size, size * 10) if size else (None,)
                    times = {each: self._best(label, prepare(bench, each, *arguments), clock) for each in sizes}
                    lines.append(_line(label, baseline, growth, times))
                    print(lines[-1][1], flush=True)
        print(
            f"\nThe worst first. ! is a ratio above {TARGET}, or more than {STEEP} times the growth that the job needs."
        )
        print(head, *(text for _, text in sorted(lines, reverse=True)), sep="\n")

    def _best(self, label, trial, clock):
        """The sides take turns, so that both meet the same load on the machine."""
        times = {"ssisdb": [], "the baseline": []}
        for _ in range(self._repeats):
            for (side, taken), work in zip(times.items(), (trial.ours, trial.theirs), strict=True):
                trial.reset()
                began = clock()
                result = work()
                taken.append(clock() - began)
                assert trial.check(result), f"{label}: {side} gave a wrong result"
        return [min(taken) for taken in times.values()]


def _line(label, baseline, needed, times):
    def marked(value, limit):
        return f"{value:>7.1f}{'!' if value > limit else ' '}"

    text = f"{label:<50}{baseline:<19}"
    for size, (ours, theirs) in times.items():
        text += f"{f'{size:,}' if size else '':>10}{ours * 1000:>9.2f}{marked(ours / theirs, TARGET)}"
    if len(times) == 2:
        (small, _), (large, _) = times.values()
        text += f" {marked(large / small, needed * STEEP)}"
    return ours / theirs, text
