"""The command line. Each command is a module with `add_arguments` and `execute`.

A command's docstring is its help. It imports the work inside `execute`, so that `--help` is quick.
"""

import argparse
import importlib
import io
import json
import os
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from gateprop.cli.console import Console
from gateprop.errors import DataWarning, GatepropError, InputError
from gateprop.printing import one_line

COMMANDS = {
    "run": "run",
    "train": "train",
    "adapt": "adapt",
    "predict": "predict",
    "verify": "verify",
    "export": "export",
    "export-onnx": "export_onnx",
    "import": "import_",
    "readback": "readback",
    "synth": "synth",
    "sweep": "sweep",
    "board": "board",
}
_INTERRUPTED, _BROKEN_PIPE = 130, 141  # As a shell reports the two signals.


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:
        from importlib import metadata

        print("gateprop", metadata.version("gateprop"))
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="gateprop",
        description="Turn a table of examples into a neural network that learns inside an FPGA.",
        epilog="Try: gateprop run digits --hidden 32 --lanes 8 -o out. Exit status: 0 done, "
        "1 hardware and model differ or the design does not fit, 2 bad input.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, module_name in COMMANDS.items():
        module = importlib.import_module(f"gateprop.cli.{module_name}")
        description = module.__doc__ or ""
        command = commands.add_parser(
            name,
            help=description.partition("\n")[0],
            description=description,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        module.add_arguments(command)
        command.add_argument("--json", action="store_true", help="print one JSON object instead")
        command.set_defaults(execute=module.execute)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A label may have letters that it cannot show.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        args = build_parser().parse_args(arguments)
        with Console() as console, warnings.catch_warnings():
            warnings.simplefilter("ignore", DataWarning)  # Commands print these as notes.
            reply = args.execute(args, console)
        if args.json:
            print(json.dumps(reply.summary, indent=2), flush=True)
        elif reply.lines:
            print("\n".join(reply.lines), flush=True)
        return reply.status
    except GatepropError as error:
        return _fail(str(error), error.exit_status)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _BROKEN_PIPE
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 2)
    except KeyboardInterrupt:
        return _fail("interrupted", _INTERRUPTED)


def _fail(message: str, status: int) -> int:
    print(f"gateprop: {one_line(message)}", file=sys.stderr)
    return status
