"""An estimator's `__init__`, whose signature scikit-learn reads, made from the declared options."""

from inspect import Parameter, Signature
from typing import Any, TypeVar

from gateprop.declaration import declared
from gateprop.options import EpochOptions, TrainOptions

Estimator = TypeVar("Estimator", bound=type)


def with_parameters(estimator: Estimator) -> Estimator:
    """Gives the class a parameter for each option that names it. Only `hidden` is positional."""
    parameters = [Parameter("self", Parameter.POSITIONAL_OR_KEYWORD)]
    for name, (hint, option) in (declared(TrainOptions) | declared(EpochOptions)).items():
        if estimator.__name__ in option.estimators:
            kind = Parameter.POSITIONAL_OR_KEYWORD if name == "hidden" else Parameter.KEYWORD_ONLY
            parameters.append(Parameter(name, kind, default=option.default, annotation=hint))
    parameters.append(Parameter("random_state", Parameter.KEYWORD_ONLY, default=None))
    signature = Signature(sorted(parameters, key=lambda parameter: parameter.kind))

    def store(self: Any, *arguments: Any, **keywords: Any) -> None:
        """scikit-learn wants each parameter kept as it came, under its own name."""
        bound = signature.bind(self, *arguments, **keywords)
        bound.apply_defaults()
        vars(bound.arguments.pop("self")).update(bound.arguments)

    store.__signature__ = signature  # type: ignore[attr-defined]
    estimator.__init__ = store  # type: ignore[misc]
    return estimator
