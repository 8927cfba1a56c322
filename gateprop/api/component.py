"""`Component`: a model's core, to go straight into an Amaranth design."""

from collections.abc import Iterator, Sequence
from typing import Any, Unpack

import numpy as np

from gateprop.data import Source, load_dataset
from gateprop.errors import InputError
from gateprop.files import PathLike
from gateprop.golden.bench.actions import Samples
from gateprop.golden.bench.replay import through_ports
from gateprop.golden.network.learner import FixedLearner, raw_rate
from gateprop.hdl.bus.stream_core import StreamCore
from gateprop.model import Model, as_model
from gateprop.options import CoreOptions, refuse_unknown
from gateprop.training import raw_examples


class Component(StreamCore):
    """A `wiring.Component` that holds the model's weights at power-on. docs/amaranth.md has more.

    `options` choose the core, as they do in `export`.
    """

    def __init__(self, model: Model | PathLike, **options: Unpack[CoreOptions]) -> None:
        refuse_unknown(CoreOptions, options)
        model = as_model(model)
        core = model.core(**options)
        self.model = model.for_core(core)
        super().__init__(core, model.state)

    @property
    def state_addresses(self) -> list[int]:
        """For `requests`: those of the words that `gateprop.read_back` takes, in its order."""
        return self.core.state_addresses.tolist()

    def beats(
        self, data: Source, *, learn: bool = False, rate: float | None = None
    ) -> Iterator[dict[str, Any]]:
        """Payloads for `samples`, from a table's rows. To learn, the table has the targets too."""
        model, core = self.model, self.core
        if learn and not core.learning:
            raise InputError("this core was built for inference only")
        if learn:
            rows = load_dataset(data, holdout=0, encoding=model.encoding).train
            samples = Samples(*raw_examples(model, rows), learn=True)
        else:
            inputs = model.read_inputs(data)
            samples = Samples(FixedLearner(core.network, model.state).encode_inputs(inputs))
        word = raw_rate(core.network, model.rate if rate is None else rate)
        return self._payloads(through_ports(core.network, samples)[:], word)

    def _payloads(self, samples: Samples, rate: int) -> Iterator[dict[str, Any]]:
        core = self.core
        learns = np.broadcast_to(samples.learn, len(samples)).tolist()
        for row, learn in zip(np.asarray(samples.order), learns, strict=True):
            values: Sequence[int] = samples.inputs[row].tolist()
            if learn and samples.targets is not None and not core.network.reconstruct:
                values = [*values, *samples.targets[row].tolist()]
            starts = range(
                0, core.frame_beats(targets=learn) * core.sample_values, core.sample_values
            )
            for at in starts:
                beat = values[at : at + core.sample_values]
                yield {"data": beat, "last": at == starts[-1], "learn": learn, "rate": rate}
