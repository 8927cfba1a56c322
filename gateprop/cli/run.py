"""Train, check the hardware in lockstep, and write the model, its Verilog and a report.

The simulated core repeats the training, and is compared with the golden model on every clock.
Training that would take more than seconds to simulate is checked at its start and its end.

  gateprop run digits --hidden 32 --lanes 8 -o out
  gateprop run and --perceptron -o out
"""

import argparse

from gateprop.cli import arguments
from gateprop.cli.console import Console, Reply, labelled
from gateprop.cli.findings import checked_row, training_rows, verification_rows


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_data(parser)
    parser.add_argument("-o", "--output", metavar="DIR", required=True, help="the folder to fill")
    parser.add_argument("--check-all", action="store_true", help="simulate all of the training")
    arguments.add_stall(parser)
    arguments.add_workers(parser)
    arguments.add_resume(parser)
    arguments.add_recipe(parser)
    arguments.add_core(parser, inference_only=False)


def execute(args: argparse.Namespace, console: Console) -> Reply:
    console.progress("reading the data", 0, None)
    from gateprop.api.run import RunOptions, run

    result = run(
        args.data,
        args.output,
        epochs=args.epochs,
        resume=args.resume,
        check_all=args.check_all,
        stall=args.stall,
        jobs=args.jobs,
        dask=args.dask,
        progress=console.progress,
        **arguments.given(RunOptions, args),
    )
    console.notes(result.notes)
    rows = training_rows(result.training)
    if result.advice.lost:
        rows.append(("Advice", result.advice.text))
    rows += verification_rows(result.verification)
    if result.passed:
        rows.append(checked_row(result.share_checked, "training"))
    tops = dict.fromkeys(path.relative_to(args.output).parts[0] for path in result.files)
    rows.append(("Wrote", f"{', '.join(tops)} in {args.output}"))
    return Reply(result.summary(), labelled(rows), status=int(not result.passed))
