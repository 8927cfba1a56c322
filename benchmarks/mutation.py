"""Plants single faults in the exported Verilog, and counts how many of them lockstep catches."""

import argparse
import collections
import dataclasses
import tempfile
from pathlib import Path

from gateprop.golden.bench.architecture import Architecture
from gateprop.golden.choose_core import choose_core
from gateprop.golden.network.front_end import FrontEnd, Scaling
from gateprop.golden.network.layers import LinearPath
from gateprop.golden.network.shape import Activation, Loss
from gateprop.golden.numbers.formats import Format
from tests.designs import make_network, random_state
from tests.verification.mutants import KINDS, Mutations

COUNTS = {
    "lanes": (90, 90, 45, 25),
    "equaliser": (40, 40, 20, 0),
    "pipelined": (40, 40, 15, 5),
    "constants": (40, 40, 15, 5),
}
ROUNDS = (40, 1000)  # Most mutants fall at once, so the long script is for the rest.
AT_PORTS, INSIDE, HARMLESS, LEFT = OUTCOMES = (
    *("Caught at the ports", "Caught inside only", "Proved harmless", "Neither"),
)


def design(core: str) -> Architecture:
    """Every unit is there: ReLU, tables, slopes, partial sums. Narrow words keep proofs short."""
    if core == "equaliser":
        return equaliser()
    formats = {"weight": Format(8, 5), "value": Format(8, 6), "delta": Format(8, 6)}
    shape = (5, 4, 3, 3) if core == "lanes" else (3, 4, 2)
    network = make_network(*shape, loss=Loss.SQUARED, rate=Format(8, 4), **formats)
    first = dataclasses.replace(network.layers[0], activation=Activation.RELU)
    network = dataclasses.replace(network, layers=(first, *network.layers[1:]))
    if core == "constants":
        weights = random_state(network).weights
        return choose_core(network, constant_weights=True, inference_only=True, weights=weights)
    size = {"lanes": 2} if core == "lanes" else {"interval": 4, "live": True}
    return choose_core(network, **size)


def equaliser() -> Architecture:
    """The lane core's parts for signals: codes, a delay line, a linear path, levels, a verdict."""
    word, scalings = Format(8, 5), (Scaling(3, 1), Scaling(-9, 0))
    network = make_network(
        6,
        3,
        2,
        hidden=Activation.LEAKY_RELU,
        output=Activation.LINEAR,
        weight=word,
        value=word,
        delta=word,
        front_end=FrontEnd(taps=3, code_bits=9, inputs=scalings, targets=scalings),
        linear=LinearPath(weight=word, gain_shift=1),
        levels=(-60, 0, 70),
        dead_zone=6,
    )
    return choose_core(network, lanes=2)


def outcome(mutations: Mutations, number: int, seconds: int) -> str:
    def caught(*, ports_only: bool) -> bool:
        return any(mutations.caught(number, rounds, ports_only=ports_only) for rounds in ROUNDS)

    if caught(ports_only=False):
        return AT_PORTS if caught(ports_only=True) else INSIDE
    return HARMLESS if mutations.harmless(number, seconds) else LEFT


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--core", choices=COUNTS, default="lanes")
    parser.add_argument("--seed", type=int, default=0, help="which faults are planted")
    parser.add_argument("--proof-seconds", type=int, default=10, help="for each survivor")
    options = parser.parse_args()

    counts = {kind: collections.Counter[str]() for kind in (*KINDS, "all")}
    with tempfile.TemporaryDirectory() as folder:
        mutations = Mutations(
            design(options.core), COUNTS[options.core], Path(folder), options.seed
        )
        if mismatch := mutations.caught(0, ROUNDS[-1]):
            raise SystemExit(f"the design differs with no fault planted: {mismatch}")
        for mutant in mutations.mutants:
            result = outcome(mutations, mutant.number, options.proof_seconds)
            counts[mutant.kind][result] += 1
            counts["all"][result] += 1
            if result != AT_PORTS:
                print(f"{result}: {mutant}", flush=True)

    print("\n| Fault | Planted | " + " | ".join(OUTCOMES) + " |\n|---" + "|---:" * 5 + "|")
    for kind, row in counts.items():
        print(f"| {kind} | {row.total()} | " + " | ".join(str(row[o]) for o in OUTCOMES) + " |")
    caught, left = counts["all"][AT_PORTS] + counts["all"][INSIDE], counts["all"][LEFT]
    print(f"\nCaught: {caught / (caught + left):.1%} of those that were not proved harmless.")


if __name__ == "__main__":
    main()
