"""Follow a recording in time order: answer each row, and then learn from it.

The running error is printed and plotted beside float, the frozen model and LMS. Simulated hardware
repeats the start and the end in lockstep.

  gateprop adapt out/model.safetensors live.csv -o adapted.safetensors --answers answers.txt
  gateprop adapt out/model.safetensors live.csv --decide-after 0 -o adapted.safetensors
"""

import argparse

from gateprop.cli import arguments
from gateprop.cli.console import Console, Reply, labelled
from gateprop.cli.findings import adaptation_rows, checked_row, verification_rows
from gateprop.options import AdaptOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_model(parser)
    add_following(parser)
    add = parser.add_argument
    add("--no-check", dest="check", action="store_false", help="simulate no hardware")
    add("--check-all", action="store_true", help="simulate every row")
    arguments.add_stall(parser)
    arguments.add_core(parser, inference_only=False)


def add_following(parser: argparse.ArgumentParser) -> None:
    """What `board adapt` takes too."""
    add = parser.add_argument
    add("data", metavar="DATA", help="a table, a WAV file or an array, with its rows in time order")
    add("-o", "--output", metavar="MODEL", help="the file for the adapted model")
    add("--answers", metavar="FILE", help="write each row's answer, as given before learning")
    add("--plot", metavar="FILE", help="the running error, as .png, .svg or .pdf (default: by -o)")
    add("--no-compare", dest="compare", action="store_false", help="run no float or LMS learner")
    arguments.add_options(parser, AdaptOptions, "adapting")


def execute(args: argparse.Namespace, console: Console) -> Reply:
    console.progress("reading the data", 0, None)
    from gateprop.adapting.follower import FollowingOptions
    from gateprop.api.adapt import adapt

    result = adapt(
        args.model,
        args.data,
        args.output,
        answers=args.answers,
        plot=args.plot,
        compare=args.compare,
        check=args.check,
        check_all=args.check_all,
        stall=args.stall,
        progress=console.progress,
        **arguments.given(FollowingOptions, args),
    )
    console.notes(result.notes)
    rows = adaptation_rows(result)
    if result.verification:
        rows += verification_rows(result.verification)
        rows += [checked_row(result.share_checked, "the recording")] * result.passed
    if result.files:
        rows.append(("Wrote", ", ".join(map(str, result.files))))
    return Reply(result.summary(), labelled(rows), status=int(not result.passed))
