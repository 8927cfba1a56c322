"""How an option is declared, and the checks that follow from its declaration.

An option is a member of a `TypedDict`, annotated with an `Option`. Nothing heavy is imported here,
so that `--help` is quick.
"""

import functools
import inspect
import os
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, make_dataclass
from types import NoneType, UnionType
from typing import Any, TypeVar, cast, get_args

from gateprop.errors import InputError

Function = TypeVar("Function", bound=Callable[..., Any])

_TYPE_NAMES = {bool: "True or False", int: "a whole number", float: "a number", str: "text"}


@dataclass(frozen=True)
class Option:
    help: str | None  # None keeps it off the command line. "{default}" is filled in.
    _: KW_ONLY
    default: Any = None
    metavar: str | None = None
    choices: tuple[str, ...] = ()
    between: tuple[float, float] | None = None  # The lowest and the highest value allowed.
    section: str | None = None  # Its heading in `--help`, if not the usual one.
    estimators: tuple[str, ...] = ()  # The estimators that have it as a parameter.
    fitting: bool = False  # A data option that means nothing to a model which knows its columns.
    resumable: bool = False  # A training option that a resumed model may change.


@functools.cache
def declared(kind: Any) -> dict[str, tuple[Any, Option]]:
    """The type and the `Option` of each member of the TypedDict `kind` that has one."""
    annotated = {name: get_args(hint) for name, hint in kind.__annotations__.items()}
    return {
        name: (parts[0], parts[-1])
        for name, parts in annotated.items()
        if parts and isinstance(parts[-1], Option)
    }


def with_defaults(kind: Any) -> Any:
    """A frozen dataclass with a field for each option of `kind`."""
    fields = [(name, hint, option.default) for name, (hint, option) in declared(kind).items()]
    return make_dataclass(kind.__name__, fields, frozen=True, kw_only=True)


def only(kind: Any, options: Mapping[str, Any]) -> dict[str, Any]:
    """Those of `options` that `kind` has, each checked against its declaration."""
    known = declared(kind)
    return {
        name: checked(name, value, *known[name]) if name in known else native(value)
        for name, value in options.items()
        if name in kind.__optional_keys__
    }


def checks_arguments(function: Function) -> Function:
    """Makes a public function check those of its arguments that are plain values or paths."""
    parameters = inspect.signature(function).parameters

    @functools.wraps(function)
    def checking(*arguments: Any, **keywords: Any) -> Any:
        hints = {name: parameter.annotation for name, parameter in parameters.items()}
        by_position = [
            _argument(n, value, hints[n]) for n, value in zip(hints, arguments, strict=False)
        ]
        by_name = {n: _argument(n, value, hints.get(n)) for n, value in keywords.items()}
        return function(*by_position, *arguments[len(hints) :], **by_name)

    return cast(Function, checking)


def _argument(name: str, value: Any, hint: Any) -> Any:
    members = set(get_args(hint) if isinstance(hint, UnionType) else (hint,))
    if members <= {*_TYPE_NAMES, NoneType}:
        return checked(name, value, hint)
    is_path = members - {NoneType} == {str, os.PathLike[str]}
    if is_path and not isinstance(value, str | os.PathLike) and type(value) not in members:
        raise InputError(f"{name} must be a path, not {value!r}")
    return value


def refuse_unknown(kind: Any, options: Mapping[str, Any]) -> None:
    if unknown := options.keys() - kind.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")


def native(value: Any) -> Any:
    """A NumPy scalar, as a grid search hands out, becomes Python's, which cannot overflow."""
    return value.item() if getattr(value, "shape", None) == () else value


def checked(name: str, value: Any, hint: Any, option: Option | None = None) -> Any:
    """`value` as the type `hint`, in Python's own numbers and lists."""
    import msgspec

    if hint is Any:
        return value
    try:
        value = msgspec.convert(_plain(value), hint)
    except msgspec.ValidationError:
        raise InputError(f"{name} must be {_in_words(hint)}, not {value!r}") from None
    if value is None or option is None:
        return value
    if option.choices and value not in option.choices:
        raise InputError(f"the {name} is one of {', '.join(option.choices)}, not {value!r}")
    if option.between and not option.between[0] <= value <= option.between[1]:
        low, high = option.between
        raise InputError(f"{name} must lie between {low:,} and {high:,}, not {value}")
    return value


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    if isinstance(value, str):
        return str(value)  # Not an enumeration's member.
    return value.tolist() if hasattr(value, "tolist") else value


def _in_words(hint: Any) -> str:
    members = [member for member in get_args(hint) or (hint,) if member is not NoneType]
    names = [_TYPE_NAMES[member] for member in members if member in _TYPE_NAMES]
    lists = ["a list of such" if names else "a list"] * (len(names) < len(members))
    return " or ".join(names + lists)
