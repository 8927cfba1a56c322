"""Results in words: rows for `console.labelled`."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gateprop.adapting.adaptation import Adaptation
    from gateprop.model import Model
    from gateprop.training import Training
    from gateprop.verification import Verification

Rows = list[tuple[str, str]]

_SHOWN_PARTS = 5


def training_rows(training: "Training") -> Rows:
    dataset = training.dataset
    rows = f"{len(dataset.train):,} training rows, {len(dataset.test):,} test rows"
    if dataset.truth_table:
        rows = f"a truth table of {len(dataset.train):,} rows"
    found = [
        ("Data", f"{dataset.name}: {rows}"),
        *_network_rows(training.model),
        ("Training", f"{len(training.model.history):,} epochs, {training.outcome.value}"),
    ]
    if training.fixed:
        label = "Error" if training.fixed.accuracy is None else "Accuracy"
        beside = f", float {training.float}" if training.float else ""
        found.append((label, f"fixed point {training.fixed}{beside}"))
    return [*found, _saturated_row(training.summary()["training"]["saturations"])]


def adaptation_rows(adaptation: "Adaptation") -> Rows:
    from gateprop.adapting.running_error import TITLES

    errors, first = adaptation.errors, adaptation.decide_after
    targets = "" if first is None else f", its own decisions as targets from row {first:,}"
    found = [
        ("Data", f"{adaptation.name}: {adaptation.rows:,} rows{targets}"),
        *_network_rows(adaptation.model),
        ("Adapting", f"rate {adaptation.rate:g}, {adaptation.outcome}"),
        ("Error", f"{errors.title:<28}" + "".join(f"{TITLES[e]:>13}" for e in errors.learners)),
    ]
    parts = [(f"rows {p.start:,} to {p.stop - 1:,}", p) for p in errors.sums.parts(_SHOWN_PARTS)]
    for name, part in [*parts, ("all rows", range(adaptation.rows))]:
        figures = (errors.shown(errors.of(learner, part)) for learner in errors.learners)
        found.append(("", f"{name:<28}" + "".join(f"{figure:>13}" for figure in figures)))
    if adaptation.faults is not None:
        found.append(("Faults", f"{adaptation.faults:,} rows, which were not learned from"))
    return [*found, _saturated_row(adaptation.saturations)]


def checked_row(share: float, whole: str) -> tuple[str, str]:
    part = f"{share:.1%} of {whole}, its start and end (--check-all for all)"
    return "Checked", f"all of {whole}" if share == 1 else part


def _network_rows(model: "Model") -> Rows:
    network, signal = model.network, model.encoding.signal
    kinds = ", ".join(dict.fromkeys(layer.activation for layer in network.layers))
    if network.margin:
        kinds += f" with a margin of {network.real_margin:.3g}"
    kinds += ", and a linear path" * bool(network.linear)
    frozen = f"; the first {network.frozen} frozen" * bool(network.frozen)
    rows = [("Network", f"{network}, {kinds}; weights of {network.layers[0].weight}{frozen}")]
    if signal:
        taps, code_bits = network.front_end.taps, network.front_end.code_bits
        facts = {
            f"{taps} taps": taps > 1,
            f"lag {signal.lag}": signal.lag > 0,
            f"raw codes on {code_bits}-bit ports": code_bits,
            "levels " + " ".join(f"{level:g}" for level in signal.levels): network.levels,
            f"a score above {model.fault_score:.4g} is a fault": network.fault_score,
        }
        rows += [("Signal", ", ".join(filter(facts.get, facts)))] * any(facts.values())
    return rows


def _saturated_row(counts: dict[str, int]) -> tuple[str, str]:
    saturated = ", ".join(f"{count:,} {kind}s" for kind, count in counts.items() if count)
    return "Saturated", saturated or "nothing"


def verification_rows(verification: "Verification") -> Rows:
    result, core = verification.lockstep, verification.core
    compared = f"{result.cycles:,} cycles compared on {verification.simulator}"
    if not result.passed:
        return [
            ("Lockstep", f"FAILED: {compared}, {len(result.mismatches)} mismatches in the last"),
            *(("Mismatch", str(mismatch)) for mismatch in result.mismatches[:5]),
        ]
    samples = f"{verification.learned:,} samples learned, {verification.inferred:,} inferred"
    cycles = {"training sample": result.train_cycles, "inference": result.infer_cycles}
    speeds = [f"{mean:,.1f} cycles per {what}" for what, mean in cycles.items() if mean]
    size = f"{core}, {core.multipliers} multipliers"
    return [
        ("Lockstep", f"{compared}, 0 mismatches ({samples}, {result.seconds:.1f} s)"),
        ("Core", "; ".join([size, *speeds])),
    ]


def format_rows(model: "Model") -> Rows:
    """The network, and each of its formats."""
    network = model.network
    rows = [("Network", f"{network}, to {model.encoding.task}"), ("Inputs", str(network.input))]
    for stage in network.stages:
        formats = f"weights of {stage.weight}; outputs of {stage.output}"
        rows.append((f"Layer {stage.index}", f"{stage.neurons} {stage.activation}; {formats}"))
    return rows
