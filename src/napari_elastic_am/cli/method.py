"""The options that say which kind of model to train."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..backend.errors import InputError

if TYPE_CHECKING:
    from ..backend.settings import Settings

Method = Annotated[
    str,
    typer.Option(
        "--method",
        metavar="NAME",
        help="The kind of model: eam, aam, paper-eam, paper-aam or cootes-aam.",
    ),
]
Changes = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="FIELD=VALUE",
        help="Change one of the method's settings, as in variance=0.9 or scales=32,64. Repeatable.",
    ),
]


def parse_settings(method: str, changes: list[str] | None) -> "Settings":
    """The settings that --method and --set give."""
    from pydantic import ValidationError

    from ..backend.settings import METHODS, Settings

    if method.lower() not in METHODS:
        raise InputError(f"--method is one of {', '.join(METHODS)}, not {method}.")
    given = dict(map(_split, changes or []))
    if unknown := [field for field in given if field not in Settings.model_fields]:
        fields = ", ".join(Settings.model_fields)
        raise InputError(f"--set knows no field {unknown[0]}. Choose from {fields}.")
    values: dict[str, Any] = METHODS[method.lower()].model_dump() | given
    if "scales" in given:
        values["scales"] = given["scales"].strip("()[],").replace(",", " ").split()
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        if not problem["loc"]:
            raise InputError(
                f"These settings don't go together. {problem['ctx']['error']}"
            ) from None
        field = str(problem["loc"][0])
        raise InputError(f"--set {field}={given[field]}: {problem['msg']}.") from None


def _split(change: str) -> tuple[str, str]:
    field, sign, value = change.lower().partition("=")
    if not sign:
        raise InputError(f"--set takes FIELD=VALUE, as in variance=0.9, not {change}.")
    return field.strip().replace("-", "_"), value.strip()
