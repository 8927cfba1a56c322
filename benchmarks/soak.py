"""Lockstep on many random designs. Design n is the same in every run.

Compiling a design takes as long as ten million of its clocks. So by default every tenth is compiled
and runs long, and the others run briefly on Amaranth's simulator.
"""

import argparse
import collections
import contextlib
import os
import random
import tempfile
from unittest import mock

from gateprop.sim.drivers.by_name import open_driver
from tests.verification.random_designs import DRAWS, start_state, stress

Counts = collections.Counter[str]


def soak(core: str, number: int, simulator: str, clocks: int) -> Counts:
    """Run one design for at least `clocks`, or until it differs."""
    # Time grows with the design, and small ones reach the corner cases more often.
    largest = 40 if number % 53 == 52 else 12 if number % 7 == 6 else 4
    largest = largest if core == "lanes" else min(largest, 12)  # It has logic for each weight.
    config = DRAWS[core](random.Random(number), largest)
    counts = collections.Counter(Designs=1)
    seed = 1001 * number
    with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, GATEPROP_CACHE=cache):
        driver = open_driver(simulator, config, start_state(config, seed))
    with contextlib.closing(driver):
        while counts["Clocks"] < clocks and not counts["Failed"]:
            # Short bursts, with many resets and reloads between them; then long ones.
            rounds, burst = (10, 1000) if counts["Clocks"] else (100, 8)
            rounds, burst = (3, 6) if simulator == "amaranth" else (rounds, burst)
            result = stress(driver, config, seed, rounds, burst)
            counts.update(Clocks=result.cycles, Samples=result.samples)
            counts.update(Saturations=result.saturations, Failed=int(not result.passed))
            seed, driver.preloaded = seed + 1, False
    if counts["Failed"]:
        print(f"design {number}: {result.mismatches[0]}\n{config}", flush=True)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--core", choices=DRAWS, default="lanes")
    parser.add_argument("--designs", type=int, default=500)
    parser.add_argument("--first", type=int, default=0, help="the first design's number")
    parser.add_argument("--compile-every", type=int, default=10, help="1 compiles them all")
    parser.add_argument("--clocks", type=int, default=20_000_000, help="for a compiled design")
    parser.add_argument("--brief-clocks", type=int, default=1500, help="for the others")
    options = parser.parse_args()

    clocks = {"cxxrtl": options.clocks, "amaranth": options.brief_clocks}
    totals = {simulator: Counts() for simulator in clocks}
    for done, number in enumerate(range(options.first, options.first + options.designs), 1):
        simulator = "amaranth" if number % options.compile_every else "cxxrtl"
        totals[simulator].update(soak(options.core, number, simulator, clocks[simulator]))
        if done % 10 == 0:
            print(
                f"{done} designs, {sum(t['Clocks'] for t in totals.values()):,} clocks", flush=True
            )

    columns = ("Designs", "Clocks", "Samples", "Saturations", "Failed")
    print(f"| Simulator | {' | '.join(columns)} |\n|---" + "|---:" * len(columns) + "|")
    for simulator, counts in totals.items():
        print(f"| {simulator} | {' | '.join(f'{counts[name]:,}' for name in columns)} |")
    print(f"{sum(os.times()[:4]) / 60:.0f} minutes of CPU")
    raise SystemExit(any(counts["Failed"] for counts in totals.values()))


if __name__ == "__main__":
    main()
