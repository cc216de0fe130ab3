"""The docstrings under a model's fields. Pydantic can read them too, but only as each class is made."""

import ast
import inspect
import sys
from copy import copy
from functools import cache
from itertools import pairwise

from pydantic import BaseModel
from pydantic.fields import FieldInfo


@cache
def described_fields(model: type[BaseModel]) -> dict[str, FieldInfo]:
    """`model_fields`, each described by the docstring in the class that last declared it."""
    docstrings: dict[str, str] = {}
    for owner in reversed(model.__mro__):
        if issubclass(owner, BaseModel) and owner is not BaseModel:
            docstrings |= dict.fromkeys(inspect.get_annotations(owner), "")
            docstrings |= _docstrings_in(owner.__module__).get(owner.__name__, {})
    fields = {name: copy(field) for name, field in model.model_fields.items()}
    for name, field in fields.items():
        field.description = field.description or docstrings.get(name) or None
    return fields


@cache
def _docstrings_in(module: str) -> dict[str, dict[str, str]]:
    """By class, then by field."""
    tree = ast.parse(inspect.getsource(sys.modules[module]))
    return {node.name: _docstrings_of(node) for node in tree.body if isinstance(node, ast.ClassDef)}


def _docstrings_of(declared: ast.ClassDef) -> dict[str, str]:
    found = {}
    for pair in pairwise(declared.body):
        match pair:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                found[name] = inspect.cleandoc(text)
    return found
