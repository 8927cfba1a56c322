"""`--bus stream`: the core's own ports, with no wrapper."""

import numpy as np
from amaranth.lib.wiring import In, Out

from gateprop.bundle.buses.seam import Bus
from gateprop.bundle.exchanges import Trial
from gateprop.bundle.vectors import BEAT, TARGET, Vectors, side_by_side
from gateprop.golden.bench.architecture import Architecture
from gateprop.golden.bench.nets import Net
from gateprop.hdl.bus.word_layout import WordLayout
from gateprop.hdl.bus.wrapper import Ports
from gateprop.hdl.lib.outside import core_ports


class Streams(Bus):
    name, header = "stream", "header_host_port.h.jinja"

    def __init__(self, core: Architecture, module: str, rate: int) -> None:
        super().__init__(core, module, rate)
        self.layout = WordLayout(core)

    @property
    def ports(self) -> Ports:
        return [
            (Out if net in self.core.output_ports else In, net) for net in core_ports(self.core)
        ]

    @property
    def state_places(self) -> np.ndarray:
        return self.core.state_addresses

    @property
    def observed_ports(self) -> list[Net]:
        """What the testbench compares of a result's beat, from the lowest bits up."""
        others = ("result_valid", "result_last")
        results = (net for net in self.core.output_ports if net.name.startswith("result_"))
        return [net for net in results if net.name not in others]

    def _beat_widths(self) -> list[int]:
        return [*super()._beat_widths(), sum(net.width for net in self.observed_ports)]

    def _exchange(self, vectors: Vectors, trial: Trial) -> None:
        for exchange in trial.exchanges:
            first = exchange.sample[0]
            settings = [
                (first["rate"], 32),
                (first["learn"], 1),
                (first.get("target_source", 0), 2),
            ]
            for beat in exchange.sample:
                kind = BEAT + beat["sample_last"]
                vectors.steps.append((kind, side_by_side(settings), beat["sample_data"]))
            for beat in exchange.late_targets:
                vectors.steps.append((TARGET + beat["target_skip"], 0, beat["target_data"]))
            for beat in exchange.result:
                shown = ((beat[net.name], net.width) for net in self.observed_ports)
                vectors.expected.append((beat["result_last"], side_by_side(shown)))
        vectors.errors += [beat["error_data"] for beat in trial.errors]

    def _end(self, vectors: Vectors, trial: Trial) -> None:
        vectors.expected.append((0, trial.saturations))  # The testbench sums the port itself.
