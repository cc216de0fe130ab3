"""How a JSON-RPC method is declared, and how it fails."""

import inspect
from collections.abc import Callable
from typing import NamedTuple, TypeVar, get_origin

from ..system.android import Android
from . import selectors
from .selectors import Match, Selector

NOT_FOUND = "androidx.test.uiautomator.UiObjectNotFoundException"
_JSON_TYPES: dict[object, tuple[type, ...]] = {float: (int, float), str: (str, type(None))}

Handler = TypeVar("Handler", bound=Callable[..., object])


class JavaError(Exception):
    def __init__(self, java_class: str, detail: str) -> None:
        self.java_class = java_class
        self.detail = detail


class Method(NamedTuple):
    handler: Callable[..., object]
    types: list[tuple[type, ...]]
    required: int
    is_input: bool

    def accepts(self, params: list[object]) -> bool:
        fitting = (isinstance(value, types) for value, types in zip(params, self.types, strict=False))
        return self.required <= len(params) <= len(self.types) and all(fitting)


METHODS: dict[str, list[Method]] = {}  # a name can be overloaded


def method(name: str, is_input: bool = False) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        parameters = list(inspect.signature(handler).parameters.values())[1:]
        types = [
            _JSON_TYPES.get(p.annotation, (get_origin(p.annotation) or p.annotation,)) for p in parameters
        ]
        required = sum(parameter.default is parameter.empty for parameter in parameters)
        METHODS.setdefault(name, []).append(Method(handler, types, required, is_input))
        return handler

    return register


def require(android: Android, selector: Selector) -> Match:
    with android.lock:
        if match := selectors.find(android.frame(), selector):
            return match
    fields = (f"{key.upper()}={value}" for key, value in selector.items() if key != "mask" and value != [])
    raise JavaError(NOT_FOUND, f"UiSelector[{', '.join(fields)}]")
