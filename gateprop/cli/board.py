"""Build a bitstream for a board, and train, predict and adapt on it over its serial port.

--port sim puts the whole board design, simulated bit by bit, in the place of a board.

  gateprop board build iris.safetensors --board icebreaker -o bitstream
  gateprop board train iris.safetensors iris --port /dev/ttyUSB1 -o trained.safetensors
  gateprop board predict trained.safetensors iris --port sim
  gateprop board adapt equaliser.safetensors live.csv --decide-after 0 --port sim
"""

import argparse
from collections.abc import Callable
from typing import TYPE_CHECKING

from gateprop.cli import arguments
from gateprop.cli.adapt import add_following
from gateprop.cli.arguments import ABSENT
from gateprop.cli.console import Console, Reply, labelled
from gateprop.cli.findings import Rows, adaptation_rows, training_rows
from gateprop.options import AdaptOptions, ReadingOptions
from gateprop.printing import answer_lines

if TYPE_CHECKING:
    from gateprop.board.connection import Traffic

Action = Callable[[argparse.Namespace, Console], Reply]
_BOARDS = "icebreaker, ulx3s (the 85F), ulx3s-45f, ulx3s-25f or ulx3s-12f"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)

    def add_action(action: Action, *, uses_port: bool = True) -> argparse.ArgumentParser:
        name, description = action.__name__.lstrip("_"), action.__doc__
        command = actions.add_parser(name, help=description, description=description)
        command.set_defaults(action=action)
        arguments.add_model(command)
        add = command.add_argument
        if uses_port:
            add("--port", required=True, help="such as /dev/ttyUSB1 or COM4, or sim")
            add("--board", default=ABSENT, help="with --port sim: simulate this board's core")
        else:
            add("--board", required=True, help=_BOARDS)
        add("--baud", metavar="N", type=int, default=ABSENT, help="as built (default: 3000000)")
        add("--json", action="store_true", default=ABSENT, help="print one JSON object instead")
        arguments.add_core(command, lanes_default="8, or as near as fits")
        return command

    build = add_action(_build, uses_port=False)
    unbuilt = ["rate", *ReadingOptions.__optional_keys__]
    arguments.add_options(build, AdaptOptions, "as adapt will be given them", without=unbuilt)
    add = build.add_argument
    add("-o", "--output", metavar="DIR", required=True, help="the folder to fill")
    add("--mhz", metavar="F", type=float, help="the clock (default: the board's usual one)")

    train = add_action(_train)
    arguments.add_data(train, fitting=False)

    predict = add_action(_predict)
    predict.add_argument("data", metavar="DATA", help="a table, an IDX folder or a built-in")
    arguments.add_options(predict, ReadingOptions, "data")

    add_following(add_action(_adapt))

    pull = add_action(_pull)
    pull.add_argument("--data", metavar="DATA", help="repeat the board's training, and compare")
    arguments.add_data_options(pull, fitting=False)

    for command in (train, pull):
        add = command.add_argument
        add("-o", "--output", metavar="MODEL", required=True, help="the file to write")
        add("--epochs", metavar="N", type=int, help="passes over the training rows")
        add("--rate", metavar="R", type=float, default=ABSENT, help="default: the model's")
        add("--freeze", metavar="N", type=int, default=ABSENT, help="as built")
        add("--decay", metavar="D", type=float, default=ABSENT, help="default: the model's")


def execute(args: argparse.Namespace, console: Console) -> Reply:
    console.progress("starting", 0, None)
    return args.action(args, console)


def _build(args: argparse.Namespace, console: Console) -> Reply:
    """Make a bitstream for the model's network."""
    from gateprop.board.bitstream import BuildOptions, build

    options = arguments.given(BuildOptions, args)
    result = build(args.model, args.output, board=args.board, progress=console.progress, **options)
    core, used = result.link.core, result.used
    banks = ", single-port banks" * core.starts_empty
    rows = [
        ("Core", f"{core.network} on {core}{banks}"),
        (
            "Uses",
            f"{used.lut4:,} LUT4s, {used.dsp} DSPs, {used.ram} block RAMs, {used.spram} SPRAMs",
        ),
        ("Clock", f"{result.mhz:g} MHz; timing is met up to {result.fmax_mhz:.1f} MHz"),
        ("Link", f"{result.baud:,} baud, {result.link.bit_clocks} clocks a bit"),
        ("Wrote", f"{', '.join(path.name for path in result.files)} in {args.output}"),
        ("Load with", result.load_command),
    ]
    return Reply(result.summary(), labelled(rows))


def _train(args: argparse.Namespace, console: Console) -> Reply:
    """Go on training a model on the board, and compare the result with the golden model's."""
    from gateprop.board.operations import BoardOptions, train

    result = train(
        args.model,
        args.data,
        args.output,
        port=args.port,
        epochs=args.epochs,
        progress=console.progress,
        **arguments.given(BoardOptions, args),
    )
    console.notes(result.training.dataset.notes)
    took = _duration(result.seconds, args.port)
    learned = f"{result.samples:,} samples in {took}, {result.mistakes:,} mistakes"
    rows = [
        *training_rows(result.training),
        *_traffic_rows(result.traffic),
        ("Learned", learned),
        ("Weights", "read back, and identical to the golden model's"),
        ("Wrote", args.output),
    ]
    return Reply(result.summary(), labelled(rows))


def _predict(args: argparse.Namespace, console: Console) -> Reply:
    """Load a model into the board, and print its prediction for each row."""
    from gateprop.board.operations import PredictOptions, predict

    options = arguments.given(PredictOptions, args)
    result = predict(args.model, args.data, port=args.port, progress=console.progress, **options)
    console.notes(result.notes)
    answers = result.answers.tolist()
    lines = answer_lines(answers, result.digits)
    return Reply({"predictions": answers} | result.traffic.summary(), lines)


def _adapt(args: argparse.Namespace, console: Console) -> Reply:
    """Have the board answer each row of a recording in turn, and then learn from it."""
    from gateprop.board.adapting import BoardAdaptOptions, adapt

    result = adapt(
        args.model,
        args.data,
        args.output,
        port=args.port,
        answers=args.answers,
        plot=args.plot,
        compare=args.compare,
        progress=console.progress,
        **arguments.given(BoardAdaptOptions, args),
    )
    done = result.adaptation
    console.notes(done.notes)
    rows = [
        *adaptation_rows(done),
        *_traffic_rows(result.traffic),
        ("Followed", f"{done.rows:,} rows in {_duration(result.seconds, args.port)}"),
        ("Checked", "the answers and the weights are identical to the golden model's"),
    ]
    if done.files:
        rows.append(("Wrote", ", ".join(map(str, done.files))))
    return Reply(result.summary(), labelled(rows))


def _pull(args: argparse.Namespace, console: Console) -> Reply:
    """Read the board's weights into a model file. With --data, check what it has learned."""
    from gateprop.board.operations import BoardOptions
    from gateprop.board.pulling import pull

    result = pull(
        args.model,
        args.output,
        port=args.port,
        data=args.data,
        epochs=args.epochs,
        progress=console.progress,
        **arguments.given(BoardOptions, args),
    )
    if not result.matches:
        verdict = "not the model's" + "; give --data to check them" * (result.samples > 0)
    else:
        verdict = f"identical to the {'golden ' * bool(result.samples)}model's"
    lead = (
        f"{abs(result.samples):,} samples {'behind' if result.samples < 0 else 'beyond'} the model"
    )
    rows = [("Learned", lead), ("Weights", verdict), ("Wrote", args.output)]
    return Reply(result.summary(), labelled(_traffic_rows(result.traffic) + rows))


def _duration(seconds: float, port: str) -> str:
    return f"{seconds:.3g} {'simulated ' * (port == 'sim')}seconds"


def _traffic_rows(traffic: "Traffic") -> Rows:
    sent = f"{traffic.bytes_sent:,} bytes sent, {traffic.recoveries:,} faults recovered from"
    return [("Board", f"{traffic.core} on {traffic.port}; {sent}")]
