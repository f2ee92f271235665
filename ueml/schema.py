"""Checking settings against the schema, with messages that name the key and the mend."""

from contextlib import suppress
from typing import Any

from jsonschema import Draft202012Validator, ValidationError

from ueml.errors import UserError, suggest

_WORDS = {"true": True, "false": False, "null": None}


def coerce(value: Any, schema: dict[str, Any]) -> Any:
    """Give each value the type that the schema wants, where that is only a matter of spelling.

    Snakemake's `--config` makes a number of `target=7`, and text of the numbers in `[500]`.
    """
    types = schema.get("type", [])
    types = [types] if isinstance(types, str) else types
    if isinstance(value, dict):
        known, other = schema.get("properties", {}), schema.get("additionalProperties") or {}
        return {str(key): coerce(item, known.get(key, other)) for key, item in value.items()}
    if isinstance(value, list):
        return [coerce(item, schema.get("items", {})) for item in value]
    if value is None and types == ["object"]:
        return {}  # A key whose entries are all commented out.
    if value is None or (value == "auto" and "string" in types):
        return value
    if "array" in types:
        return coerce([part.strip() for part in str(value).split(",")], schema)
    if "object" in types and schema.get("required") == ["name"]:
        return {"name": str(value)}
    if types == ["string"]:
        return str(value)
    if isinstance(value, str) and "enum" not in schema:
        value = _literal(value)
    if "integer" in types and isinstance(value, float) and value.is_integer():
        return int(value)
    return value


def _literal(text: str) -> Any:
    for parse in (int, float):
        with suppress(ValueError):
            return parse(text)
    return _WORDS.get(text.lower(), text)


def validate(config: dict[str, Any], schema: dict[str, Any]) -> None:
    errors = Draft202012Validator(schema).iter_errors(config)
    # A misspelt key also makes a required one go missing, and the misspelling is the cause.
    error = min(errors, key=lambda e: e.validator != "additionalProperties", default=None)
    if error is not None:
        raise UserError(f"Config: {_explain(error)}")


def _explain(error: ValidationError) -> str:
    where = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in error.path).lstrip(".")
    rule: Any = error.schema
    value: Any = error.instance
    if error.validator == "additionalProperties":
        known = rule["properties"]
        key = next(key for key in value if key not in known)
        hint = suggest(key, known) or f" The keys are: {', '.join(known)}."
        return f"unknown key {key!r}{f' in {where}' if where else ''}.{hint}"
    if error.validator == "enum":
        choices = rule["enum"]
        hint = suggest(str(value), choices)
        return f"{where} must be one of {', '.join(choices)}, not {value!r}.{hint}"
    if error.validator in ("required", "dependentRequired"):
        return f"in {where}, {error.message}. Add it."
    return f"{where} must be {rule['description']}, not {value!r}."
