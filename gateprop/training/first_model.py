"""The untrained model that a recipe and a table lead to."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from gateprop.data import Dataset
from gateprop.declaration import declared
from gateprop.defaults.choices import Recipe
from gateprop.defaults.first_weights import first_weights
from gateprop.defaults.line_fit import fit_line
from gateprop.defaults.new_network import design
from gateprop.defaults.signal_parts import with_front_end
from gateprop.defaults.table_facts import TableFacts
from gateprop.defaults.update_delay import likeness
from gateprop.golden.choose_core import choose_core
from gateprop.golden.learning.plan import Plan
from gateprop.golden.network.shape import Network
from gateprop.golden.network.state import State, Weights
from gateprop.model import Model
from gateprop.options import FormatOptions
from gateprop.training.phase import find_turning
from gateprop.training.rehearsal import affordable_runs, best_rate, best_start

Untrained = tuple[Model, Weights]  # With the real weights that the model's were rounded from.


def first_model(
    dataset: Dataset, choices: Mapping[str, Any], hardware: Mapping[str, Any], *, rehearse: bool
) -> Untrained:
    """`choices` are those of a `Recipe`, and `hardware` those of the core that it learns in."""
    recipe, rows = Recipe(**choices), dataset.train
    facts = facts_of(dataset, recipe)
    starts = _starts(dataset, facts, recipe, hardware)
    first = next(starts)
    network, plan = first[0].network, first[0].plan
    if not rehearse or network.is_perceptron:
        return first
    if network.is_for_signals:
        turning = find_turning(first[0], rows)
        turned = _starts(dataset, replace(facts, turning=turning), recipe, hardware)
        return next(turned) if turning else first

    # Trials have the default widths, so that a sweep compares its formats from one start and rate.
    usual = {name: value for name, value in choices.items() if name not in declared(FormatOptions)}
    if plan.goal:
        tries = affordable_runs(first[0], rows)
        if tries < 2 or recipe.init != "glorot" or len(network.layers) == 1:
            return first
        drawn = itertools.islice(_starts(dataset, facts, Recipe(**usual), hardware), tries)
        best = best_start((model for model, _ in drawn), rows)
        return next(itertools.islice(starts, best - 1, None)) if best else first

    def changed(options: Mapping[str, Any], rate: float | None) -> Untrained:
        return next(_starts(dataset, facts, Recipe(**{**options, "rate": rate}), hardware))

    if recipe.rate is not None:
        return first
    usual.pop("seed", None)  # The rate follows from the data alone.
    rate = best_rate(changed(usual, None)[0], lambda rate: changed(usual, rate)[0], rows)
    return first if rate is None else changed(choices, rate)


def _starts(
    dataset: Dataset, facts: TableFacts, recipe: Recipe, hardware: Mapping[str, Any]
) -> Iterator[Untrained]:
    """One network, with one draw of first weights after another."""

    def designed(facts: TableFacts, delay: int) -> tuple[Network, Plan]:
        network, plan = design(recipe, facts, delay)
        network = with_front_end(network, dataset.encoding)
        return choose_core(network, **hardware).network, plan

    # The delay follows from the shape, and then the rate and the formats from the delay.
    network, plan = designed(facts, 0)
    if network.update_delay:
        if facts.regression:
            facts = replace(facts, likeness=likeness(dataset.train.inputs))
        network, plan = designed(facts, network.update_delay)

    for real in first_weights(recipe, network, plan, facts):
        pairs = zip(network.matrices, real, strict=True)
        state = State(tuple(stage.weight.quantize(w) for stage, w in pairs), recipe.seed)
        yield Model(network=network, encoding=dataset.encoding, state=state, plan=plan), real


def facts_of(dataset: Dataset, recipe: Recipe) -> TableFacts:
    encoding, rows = dataset.encoding, dataset.train
    facts = TableFacts.of(
        rows,
        regression=not encoding.has_classes,
        test_overlap=recipe.perceptron and recipe.margin is None,
    )
    windowed = encoding.taps > 1
    wants_line = windowed or recipe.linear_path or recipe.linear_rate
    if encoding.task == "regress" and wants_line:
        facts = replace(facts, line=fit_line(rows.inputs, rows.targets, bias=recipe.bias))
    return replace(facts, windowed=windowed, reconstruction=encoding.task == "reconstruct")
