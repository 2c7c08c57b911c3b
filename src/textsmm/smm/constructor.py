"""An estimator's constructor and its docstring's parameters, made from the one declaration in `options`."""

from inspect import Parameter, Signature, cleandoc
from typing import Any, ClassVar

from sklearn.base import BaseEstimator

from textsmm.smm.options import RunOptions, SeedOption, SubspaceOptions


class DeclaredEstimator(BaseEstimator):
    """Subclass it as `class Name(DeclaredEstimator, options=...)`, with `{parameters}` in the docstring."""

    _options: ClassVar[type[SubspaceOptions]]

    def __init_subclass__(cls, options: type[SubspaceOptions] | None = None, **others: Any) -> None:
        if options:
            fields = options.model_fields | SeedOption.model_fields | RunOptions.model_fields
            defaults = {name: field.default for name, field in fields.items()}
            cls._options, cls.__init__ = options, _constructor(defaults)  # type: ignore[method-assign]
            lines = (f"{k} : default={v.default!r}\n    {v.description}" for k, v in fields.items())
            section = "\n".join(["Parameters", "-" * 10, *lines])
            cls.__doc__ = cleandoc(cls.__doc__ or "").replace("{parameters}", section)
        super().__init_subclass__(**others)


def _constructor(defaults: dict[str, Any]) -> Any:
    """It stores its arguments, of which only the first is positional. scikit-learn reads its signature."""
    first, *rest = (Parameter(name, Parameter.KEYWORD_ONLY, default=to) for name, to in defaults.items())
    positional = Parameter.POSITIONAL_OR_KEYWORD
    signature = Signature([Parameter("self", positional), first.replace(kind=positional), *rest])

    def __init__(self: Any, *arguments: Any, **keywords: Any) -> None:
        given = signature.bind(self, *arguments, **keywords).arguments
        vars(self).update({name: given.get(name, default) for name, default in defaults.items()})

    __init__.__signature__ = signature  # type: ignore[attr-defined]
    return __init__
