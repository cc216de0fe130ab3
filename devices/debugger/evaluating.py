"""Gives an expression its value in a frame, by reading only."""

import operator
import struct
from collections.abc import Iterable
from itertools import islice

from agentweb.core.errors import CommandError
from agentweb.core.schema import quoted
from devices.debugger.errors import DebugCode
from devices.debugger.expressions import Expression, Literal, Operation, Path
from devices.debugger.handles import HANDLE, Handles
from devices.debugger.scope import Scope
from devices.debugger.vm.containers import Contents, Entry, contents_of
from devices.debugger.vm.heap import Scalar
from devices.debugger.vm.types import Type
from devices.debugger.wire.codec import NULL, Value

Result = Scalar | Value

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_MAX_KEYS_SEARCHED = 1000
_MAX_NAMES_LISTED = 30


def is_truthy(result: Result) -> bool:
    return result is not None and result != 0


class Evaluator:
    def __init__(self, scope: Scope, handles: Handles, given: dict[str, Scalar] | None = None) -> None:
        self._scope = scope
        self._handles = handles
        self._given = given or {}
        self._heap = scope.names.machine.heap

    def evaluate(self, expression: Expression) -> Result:
        """A scalar wherever the value is one."""
        if isinstance(expression, Literal):
            return expression.value
        if isinstance(expression, Operation):
            return self._operate(expression)
        found = self.follow(expression)
        return self._heap.simplified(found) if isinstance(found, Value) else found

    def _operate(self, operation: Operation) -> bool:
        results = map(self.evaluate, operation.operands)
        if operation.sign in ("||", "&&"):
            return (any if operation.sign == "||" else all)(map(is_truthy, results))
        if operation.sign == "!":
            return not is_truthy(next(results))
        left, right = results
        kinds = _kind(left), _kind(right)
        if operation.sign in _ORDERINGS:
            if kinds != ("a number", "a number"):
                raise _failed(f"{operation.sign} needs two numbers, not {kinds[0]} and {kinds[1]}")
            return bool(_ORDERINGS[operation.sign](left, right))  # type: ignore[arg-type]
        if kinds[0] != kinds[1] and "null" not in kinds:
            raise _failed(f"{kinds[0]} cannot be compared with {kinds[1]}")
        is_same = (
            left.id == right.id if isinstance(left, Value) and isinstance(right, Value) else left == right
        )
        return is_same == (operation.sign == "==")

    def follow(self, path: Path) -> Result:
        holder, steps, walked = self._root(path)
        for step in steps:
            if holder is None or (isinstance(holder, Value) and holder.is_null):
                raise _failed(f"{walked} is null")
            if isinstance(step, str):
                holder, walked = self._member(holder, step, walked), f"{walked}.{step}"
            else:
                key = self.evaluate(step)
                shown = quoted(key[:80]) if isinstance(key, str) else "…" if isinstance(key, Value) else key
                holder, walked = self._entry(holder, key, walked), f"{walked}[{shown}]"
        if isinstance(holder, Type):
            statics = map(self._scope.names.of_field, self._scope.fields_of(holder))
            raise _unknown(f"{walked} is a class, so name one of its static fields", statics)
        return holder

    def _root(self, path: Path) -> tuple[Result | Type, tuple[str | Expression, ...], str]:
        name, steps = path.root, path.steps
        if name in self._given:
            return self._given[name], steps, name
        if HANDLE.fullmatch(name) and name not in self._scope.variables:
            return self._handles.value(name), steps, name
        if value := self._scope.find(name):
            return value, steps, name
        while not (found := self._scope.find_class(name)):
            if not (steps and isinstance(steps[0], str)) or name.rpartition(".")[2][0].isupper():
                raise self._unknown_root(path, name, steps)
            name, steps = f"{name}.{steps[0]}", steps[1:]
        return found, steps, name

    def _unknown_root(self, path: Path, tried: str, rest: tuple[str | Expression, ...]) -> CommandError:
        if rest and tried.rpartition(".")[2][0].isupper():
            return CommandError(
                DebugCode.CLASS_NOT_FOUND,
                f"There is no variable {path.root}, and no loaded class {tried}.",
                "A class is loaded when the app first uses it. Check its name, or look later.",
            )
        where = self._scope.position
        lacking = ". It was compiled without its variables, as R8 does" if self._scope.lacks_variables else ""
        names = dict.fromkeys([*self._scope.variables, *(["this"] if self._scope.this else [])])
        return _unknown(
            f"There is no variable {path.root} in {where.method} at {where.place}{lacking}", names
        )

    def _member(self, holder: Result | Type, name: str, walked: str) -> Result | Type:
        if isinstance(holder, Value) and holder.is_object and name in ("size", "length"):
            if holder.tag == "s":
                return len(self._heap.string(holder).encode("utf-16-le")) // 2
            if contents := contents_of(self._heap, holder):
                return contents.length
        if not (isinstance(holder, Type) or (isinstance(holder, Value) and holder.is_object)):
            raise _failed(f"{walked} is not an object, so it has no field {name}")
        if value := self._scope.member(holder, name):
            return value
        names = self._scope.names
        if isinstance(holder, Type) and (nested := names.classes_named(f"{names.of_class(holder)}${name}")):
            return nested[0]
        fields = map(names.of_field, self._scope.fields_of(holder))
        raise _unknown(f"{walked} has no field {name}", dict.fromkeys(fields))

    def _entry(self, holder: Result | Type, key: Result, walked: str) -> Value:
        contents = contents_of(self._heap, holder) if isinstance(holder, Value) else None
        if contents is None:
            raise _failed(f"{walked} is not an array, or a list or map of a known class")
        if contents.is_map:
            return self._looked_up(contents, key, walked)
        if not isinstance(key, int) or isinstance(key, bool):
            raise _failed(f"{walked} takes a whole number as its index, not {_kind(key)}")
        if key < 0 or not (found := contents.entries(key, 1)):
            raise _unknown(f"{walked} has no item {key}: its length is {contents.length}", ())
        return found[0][1]

    def _looked_up(self, contents: Contents, key: Result, walked: str) -> Value:
        """Null for a key that is absent, as in the app."""

        def among(entries: Iterable[Entry]) -> Value | None:
            simple = ((self._heap.simplified(candidate or NULL), value) for candidate, value in entries)
            return next((value for each, value in simple if _kind(each) == _kind(key) and each == key), None)

        if contents.bucket and (hash_code := _hash_code(key)) is not None:
            if found := among(contents.bucket(hash_code)):
                return found
            # Other keys may be enums, which are found by a name that their hash does not come from.
            if isinstance(key, str) and all(
                first and first.tag == "s" for first, _ in contents.entries(0, 1)
            ):
                return NULL
        if found := among(islice(contents.entries_from(0), min(contents.length, _MAX_KEYS_SEARCHED))):
            return found
        if contents.length > _MAX_KEYS_SEARCHED:
            raise _failed(f"the key is not among the first {_MAX_KEYS_SEARCHED} of {walked}")
        return NULL


def _hash_code(key: Result) -> int | None:
    if isinstance(key, str):
        code = 0
        for (unit,) in struct.iter_unpack("<H", key.encode("utf-16-le", "surrogatepass")):
            code = (31 * code + unit) % 2**32
        return code
    if isinstance(key, int):
        return (key if abs(key) < 2**31 else key ^ key % 2**64 >> 32) % 2**32
    return None


def _kind(result: Result) -> str:
    if result is None:
        return "null"
    kinds = {bool: "a boolean", int: "a number", float: "a number", str: "a string"}
    return kinds.get(type(result), "an object")


def _failed(why: str) -> CommandError:
    return CommandError(DebugCode.EVAL_FAILED, f"{why}.", "Look at the values with `agentweb debug inspect`.")


def _unknown(what: str, available: Iterable[str]) -> CommandError:
    names = list(islice(available, _MAX_NAMES_LISTED))
    hint = f"There are: {', '.join(names)}." if names else "Look at the frames with `agentweb debug stack`."
    return CommandError(DebugCode.UNKNOWN_VARIABLE, f"{what}.", hint, available=names)
