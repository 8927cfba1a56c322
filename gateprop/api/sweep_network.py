"""`sweep`, for a network that is trained already: find each layer's narrowest formats."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gateprop.api.import_network import import_network
from gateprop.data import Examples, Source, load_dataset, load_inputs
from gateprop.data.notes import warn
from gateprop.declaration import declared
from gateprop.errors import InputError
from gateprop.files import MODEL, PathLike, check_outputs, is_of_kind
from gateprop.model import Model, as_model
from gateprop.options import DataOptions, ReadingOptions, only
from gateprop.progress import Progress
from gateprop.sweeping.narrowest import Narrowed, judge, narrowest
from gateprop.training import resumed_with

_FOR_IMPORT = {"activations", "labels", "task"}
_FOR_ROWS = {name for name, (_, option) in declared(DataOptions).items() if not option.fitting}


def sweep_network(
    network: Any,
    data: Source,
    output: PathLike | None,
    max_loss: float,
    progress: Progress,
    options: dict[str, Any],
) -> Narrowed:
    if unfit := options.keys() - _FOR_IMPORT - _FOR_ROWS - {"freeze"}:
        raise InputError(f"a sweep of a trained network has no use for {min(unfit)}")
    check_outputs((output, MODEL), inputs=[network, data, options.get("test")])
    start, notes = _model_of(network, data, options)
    start = resumed_with(start, options.get("freeze"))
    reading = only(DataOptions, {name: options[name] for name in options.keys() & _FOR_ROWS})
    test = reading.pop("test", None)
    chosen_on, held_out, remarks = _rows(start, data, reading)
    found = narrowest(start, chosen_on, held_out, max_loss, progress)
    if test is not None:  # These rows only report.
        rows = load_dataset(data, test=test, encoding=start.encoding, **reading).test
        found = replace(found, verdict=judge(start, found.model, rows))
    if output is not None:
        found.model.save(output)
    warn(remarks)
    return replace(found, notes=(*notes, *remarks))


def _model_of(network: Any, data: Source, options: dict[str, Any]) -> tuple[Model, tuple[str, ...]]:
    network = getattr(network, "model_", network)  # One of gateprop's estimators.
    is_file = isinstance(network, str | os.PathLike) and os.path.isfile(network)  # noqa: PTH113
    if isinstance(network, Model) or (is_file and is_of_kind(Path(network), MODEL)):
        if unfit := options.keys() & _FOR_IMPORT:
            raise InputError(f"a gateprop model keeps its {min(unfit)}")
        return as_model(network), ()
    taken = options.keys() & {*_FOR_IMPORT, *declared(ReadingOptions), "target"}
    imported = import_network(network, data=data, **{name: options[name] for name in taken})
    return imported.model, imported.notes


def _rows(
    model: Model, data: Source, options: dict[str, Any]
) -> tuple[Examples, Examples, tuple[str, ...]]:
    """Those to search on, those to judge on, and notes. They need no targets."""
    try:
        dataset = load_dataset(data, encoding=model.encoding, **options)
        return dataset.train, dataset.test if len(dataset.test) else dataset.train, dataset.notes
    except InputError as refusal:
        if options.keys() - declared(ReadingOptions).keys():
            raise
        inputs, notes = load_inputs(data, model.encoding, **options)
        notes += (
            f"judged by the network's own answers, as there are no targets to use: {refusal}",
        )
    rows = Examples(inputs, np.zeros((len(inputs), 0), np.float32))
    order = np.random.RandomState(0).permutation(len(rows))
    held = len(rows) // 3
    return rows.take(order[held:]), rows.take(order[:held]), notes
