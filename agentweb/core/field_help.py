"""A field's help, which is the docstring under it.

Pydantic can read those, but does so as each model is defined, which took a third of a server's start.
"""

import ast
import inspect
import sys
from functools import cache
from itertools import pairwise
from typing import Any

from pydantic import BaseModel
from pydantic.fields import FieldInfo


def described_fields(model: type[BaseModel]) -> dict[str, FieldInfo]:
    """Its `model_fields`, with their help as `description`."""
    for name, field in model.model_fields.items():
        owner = next(base for base in model.__mro__ if name in inspect.get_annotations(base))
        field.description = field.description or _docstrings(owner.__module__).get((owner.__name__, name))
    return model.model_fields


def describe_properties(schema: dict[str, Any], model: type[BaseModel]) -> None:
    """Adds the help to a model's JSON schema."""
    for name, field in described_fields(model).items():
        for key in {name, field.alias, field.serialization_alias} & schema["properties"].keys():
            if field.description:
                schema["properties"][key]["description"] = field.description


@cache
def _docstrings(module: str) -> dict[tuple[str, str], str]:
    """By class and field."""
    found = {}
    for owner in ast.parse(inspect.getsource(sys.modules[module])).body:
        if isinstance(owner, ast.ClassDef):
            for statements in pairwise(owner.body):
                match statements:
                    case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                        found[owner.name, name] = inspect.cleandoc(text)
    return found
