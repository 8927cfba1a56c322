"""cocotb tests in which the compiled C header drives the top, on either bus."""

import ctypes
import itertools

import numpy as np
import polars as pl
from cocotb.task import bridge, resume

import gateprop
from gateprop.golden.network import many_rows
from gateprop.golden.network.learner import FixedLearner
from tests.bundle.bundles import pointer
from tests.bundle.hosts import (
    CORE,
    MODEL,
    NETWORK,
    OFFSETS,
    SATURATIONS,
    STEP,
    started,
    test,
)
from tests.designs import truth_table


class Program:
    """Calls the header's functions, whose reads and writes go over the simulated bus."""

    def __init__(self, host):
        word, self.library = ctypes.c_uint32, ctypes.CDLL("./user.so")
        self._reader = ctypes.CFUNCTYPE(word, word)(resume(host.read))
        self.writer = ctypes.CFUNCTYPE(None, word, word)(resume(host.write))
        self.library.attach(self._reader, self.writer)
        self.result = np.zeros(64, np.int32)

    def ask(self, name, *arguments, returns=ctypes.c_int):
        function = getattr(self.library, f"gateprop_core_{name}")
        function.restype = returns
        return function(*(pointer(a) if isinstance(a, np.ndarray) else a for a in arguments))

    async def call(self, name, *arguments):
        return await bridge(lambda: self.ask(name, ctypes.c_size_t(0), *arguments))()

    async def sample(self, name, row, *wanted):
        assert await self.call(name, np.array(row, float), *wanted, self.result) == 0
        return self.result

    async def read_back(self):
        dump = np.zeros(len(OFFSETS), np.uint32)
        await self.call("read_state", dump)
        dump.tofile("dump.bin")
        return gateprop.read_back(MODEL, "dump.bin")


@test
async def gates_are_loaded_and_learned_in_one_netlist(dut):
    program, rows = Program(await started(dut, load=False)), truth_table(2)

    async def classes():
        return [program.ask("result_class", await program.sample("predict", row)) for row in rows]

    assert await program.call("init") == 0
    assert await classes() == [0, 0, 0, 1]
    other = gateprop.Model.load("or.safetensors")
    await program.call("write_state", CORE.state_words(other.state).astype(np.uint32))
    assert await classes() == [0, 1, 1, 1]

    await program.call("set_rate", ctypes.c_double(0.5))
    for _ in range(12):
        lessons = zip(rows, [1, 1, 1, 0], strict=True)
        results = [
            program.ask("result_mistake", await program.sample("learn", *x)) for x in lessons
        ]
        if not any(results):
            break
    assert (await program.read_back()).predict(rows).tolist() == [1, 1, 1, 0]
    assert await program.call("learn", np.zeros(2), 2, program.result) == -1

    nobody = ctypes.CFUNCTYPE(ctypes.c_uint32, ctypes.c_uint32)(lambda offset: 0)
    deaf = ctypes.CFUNCTYPE(None, ctypes.c_uint32, ctypes.c_uint32)(lambda offset, word: None)
    program.library.attach(nobody, deaf)
    assert await program.call("init") == -1
    assert await program.call("predict", np.zeros(2), program.result) == -1


@test
async def an_equaliser_takes_its_targets_in_all_three_ways(dut):
    host = await started(dut, load=False)
    program, table, learner = (
        Program(host),
        pl.read_csv("live.csv"),
        FixedLearner(NETWORK, MODEL.state),
    )
    inputs = learner.encode_inputs(MODEL.read_inputs(table.select("adc")))
    wanted = table.select("symbol").to_numpy().astype(float)
    targets = learner.encode_targets(MODEL.encoding.scaled_targets(wanted))
    ways = list(itertools.islice(itertools.cycle(_LESSONS), len(table)))

    await program.call("set_rate", ctypes.c_double(0.125))
    for n, (way, row, target) in enumerate(zip(ways, table["adc"], wanted, strict=True)):
        # A skipped sample counts as a step and changes nothing, like one at rate zero.
        lesson, rate = np.array([_LESSONS[way]]), 0.125 * (way != "skip")
        output = learner.follow(inputs[n : n + 1], targets[n : n + 1], lesson, rate)[1].item()
        name = "learn_later" if way in ("teach", "skip") else way
        result = await program.sample(name, [row], *[target] * (way == "learn"))
        assert program.ask("result_output", result, 0) == output
        value = program.ask("decode", 0, output, returns=ctypes.c_double)
        symbol = program.ask("result_symbol", result, 0)
        nearest = min((3, 1, -1, -3), key=lambda level: abs(level - value))
        assert program.ask("level", symbol, returns=ctypes.c_double) == symbol == nearest
        if way == "skip":
            await program.call("skip")
        if way == "teach":
            assert await program.call("teach", target) == 0
        await host.read(SATURATIONS)  # Watching must not land an update early.
    learner.settle()
    await host.assert_holds(learner.state)
    assert ways[-1] == "teach"
    assert await program.call("latest_error", 0) == targets[-1, 0] - output

    await program.sample("learn_later", [row])
    await host.read(STEP, refused=True)  # It would wait for the target for ever.
    await program.call("skip")
    assert await host.read(STEP) == learner.state.step + 1


_LESSONS = {
    "predict": many_rows.ANSWER_ONLY,
    "learn": many_rows.GIVEN_TARGETS,
    "skip": many_rows.GIVEN_TARGETS,
    "learn_decided": many_rows.DECIDED_TARGETS,
    "teach": many_rows.GIVEN_TARGETS,
}


@test
async def a_watchdog_gives_scores_and_learns_no_fault(dut):
    program, table = Program(await started(dut, load=False)), pl.read_csv("live.csv")
    for row, score in zip(table.rows(), MODEL.predict(table), strict=True):
        result = await program.sample("predict", row)
        assert program.ask("result_score", result, returns=ctypes.c_double) == score
        assert program.ask("result_fault", result) == (score > MODEL.fault_score)
    healthy, *_, faulty = table.rows()
    assert program.ask("result_fault", await program.sample("learn", faulty)) == 1
    assert (await program.read_back()).state.weights_sha256 == MODEL.state.weights_sha256
    assert program.ask("result_fault", await program.sample("learn", healthy)) == 0
    assert (await program.read_back()).state.weights_sha256 != MODEL.state.weights_sha256
    value = program.ask("decode", 1, int(program.result[1]), returns=ctypes.c_double)
    assert abs(value - healthy[1]) < 5
