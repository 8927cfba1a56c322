"""Results in words: rows for `console.labelled`, and lines of predictions."""

from typing import TYPE_CHECKING, Any

from gateprop.cli.console import one_line

if TYPE_CHECKING:
    from gateprop.training import Training
    from gateprop.verification import Verification

Rows = list[tuple[str, str]]


def training_rows(training: "Training") -> Rows:
    network, dataset = training.model.network, training.dataset
    activations = ", ".join(dict.fromkeys(layer.activation for layer in network.layers))
    rows = f"{len(dataset.train):,} training rows, {len(dataset.test):,} test rows"
    if dataset.truth_table:
        rows = f"a truth table of {len(dataset.train):,} rows"
    if network.margin:
        activations += f" with a margin of {network.real_margin:.3g}"
    found = [
        ("Data", f"{dataset.name}: {rows}"),
        ("Network", f"{network}, {activations}; weights of {network.layers[0].weight}"),
        ("Training", f"{len(training.model.history):,} epochs, {training.outcome.value}"),
    ]
    if training.fixed:
        label = "Error" if training.fixed.accuracy is None else "Accuracy"
        beside = f", float {training.float}" if training.float else ""
        found.append((label, f"fixed point {training.fixed}{beside}"))
    counts = training.summary()["training"]["saturations"]
    saturated = ", ".join(f"{count:,} {kind}s" for kind, count in counts.items() if count)
    return [*found, ("Saturated", saturated or "nothing")]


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


def answer_lines(answers: list[Any], digits: int) -> list[str]:
    """One line for each row, with tabs between several targets. Labels have no `digits`."""

    def text(answer: Any) -> str:
        if isinstance(answer, list):
            return "\t".join(map(text, answer))
        return f"{answer:.{digits}g}" if digits else one_line(str(answer))

    return list(map(text, answers))
