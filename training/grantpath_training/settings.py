"""Finds the recipes that the encoders declare, and reads a recipe's settings."""

import pkgutil
import tomllib
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from grantpath.errors import InputError, listed
from grantpath_training import encoders
from grantpath_training.recipe import TrainingSettings

DEFAULT_RECIPE = "fast"


def recipes() -> dict[str, type[TrainingSettings]]:
    for module in pkgutil.iter_modules(encoders.__path__):
        import_module(f"{encoders.__name__}.{module.name}")
    return {kind.recipe: kind for kind in _subclasses(TrainingSettings) if "recipe" in vars(kind)}


def settings_from(file: Path | None = None, **flags: Any) -> TrainingSettings:
    """The recipe's defaults, then the TOML file, then the flags that are not None."""
    try:
        given = tomllib.loads(file.read_text("utf-8-sig")) if file else {}
    except (OSError, ValueError) as error:
        raise InputError(f"{file} is not a readable UTF-8 TOML file: {error}") from None
    given |= {name: value for name, value in flags.items() if value is not None}
    known, recipe = recipes(), str(given.pop("recipe", DEFAULT_RECIPE))
    if recipe not in known:
        raise InputError(f"there is no recipe {recipe}; there are {', '.join(sorted(known))}")
    try:
        return known[recipe](**given)
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            key, cause = ".".join(map(str, fault["loc"])) or "settings", fault["msg"]
            owners = [name for name, kind in sorted(known.items()) if key in _keys(kind)]
            if fault["type"] == "extra_forbidden" and owners:
                cause = f"it is a setting of {' and '.join(owners)}, not of {recipe}"
            faults.append(f"{key}: {cause}")
        raise InputError("the settings cannot be used:" + listed(faults)) from None


def _subclasses(kind: type[TrainingSettings]) -> Iterator[type[TrainingSettings]]:
    for subclass in kind.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)


def _keys(kind: type[TrainingSettings]) -> set[str]:
    return {field.alias or name for name, field in kind.model_fields.items()}
