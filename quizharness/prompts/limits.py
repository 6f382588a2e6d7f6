"""Bounds on the time and memory that a template may take, which Jinja's own sandbox lacks.

Every loop step and call looks at the clock. Whatever can build a larger value from smaller ones
is measured: beforehand where one step could exhaust memory, and otherwise afterwards.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, MappingView, Sized
from contextvars import ContextVar
from functools import wraps
from time import monotonic
from typing import Any

import jinja2
from jinja2 import nodes
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment, SecurityError
from jinja2.utils import Namespace
from jinja2.visitor import NodeTransformer

MAX_SECONDS = 2.0
MAX_CHARS = 10_000_000
# All the values that one rendering builds, together.
MAX_TOTAL_CHARS = 30 * MAX_CHARS
MAX_INTEGER_BITS = 256

# These pad or repeat by an argument, or take quadratic time. No chat format needs them.
_REMOVED_FILTERS = "batch center pprint random round slice striptags sum urlize wordwrap"
_REMOVED_METHODS = frozenset(
    {"center", "encode", "expandtabs", "fromkeys", "ljust", "rjust", "to_bytes", "translate"}
    | {"zfill", "format_map"}
)
_WIDE_FIELD = re.compile(r"%(?:\([^)]*\))?[-+ #0-9.]*?(?:\*|\d{4})|:[^{}]{0,9}(?:\{|\d{4}\w?\})")
_DICT_ATTRIBUTES = frozenset(dir(dict))
# What an entry of a list costs, in characters.
_ENTRY = 16


class _Budget:
    __slots__ = ("chars", "deadline")

    def __init__(self) -> None:
        self.chars = MAX_TOTAL_CHARS
        self.deadline = monotonic() + MAX_SECONDS


_budget: ContextVar[_Budget] = ContextVar("template_budget")


def start_clock() -> None:
    _budget.set(_Budget())


def _spend(chars: int) -> None:
    budget = _budget.get()
    budget.chars -= chars
    if chars > MAX_CHARS or budget.chars < 0:
        raise SecurityError(f"the template builds more than {MAX_CHARS:,} characters")
    if monotonic() > budget.deadline:
        raise SecurityError(f"the template runs for more than {MAX_SECONDS:g} seconds")


def _size(value: Any) -> int:
    """About how long `value` is when printed. It stops counting once past the limit."""
    if isinstance(value, str):
        return len(value)
    total, pending = 0, [value]
    while pending and total <= MAX_CHARS:
        item = pending.pop()
        if isinstance(item, str):
            total += len(item)
        elif isinstance(item, list | tuple | dict | set | MappingView | range):
            total += _ENTRY * len(item)
            pending.extend(item.items() if isinstance(item, dict) else item)
        elif isinstance(item, int) and item.bit_length() > MAX_INTEGER_BITS:
            raise SecurityError("the template builds too large a number")
    return total


def _measured(value: Any) -> Any:
    _spend(len(value) if type(value) is str else _size(value))
    return value


def _timed(items: Iterable[Any]) -> Iterator[Any]:
    for item in items:
        _spend(_ENTRY)
        yield item


def _concat(pieces: Iterable[str]) -> str:
    texts = list(pieces)
    _spend(sum(map(len, texts)))
    return "".join(texts)


def _foresee(name: str, subject: Any, arguments: list[Any]) -> None:
    """Refuse a filter or a method whose one result could be far larger than what it is given."""
    if name == "format":
        if _WIDE_FIELD.search(str(subject)):
            raise SecurityError("the template asks for too wide a field")
        fields = str(subject).count("%") + str(subject).count("{")
        _spend(fields * max(map(_size, arguments), default=0))
    elif name == "replace" and len(arguments) > 1:
        text, texts = str(subject), [str(each) for each in arguments]
        _spend(max(map(text.count, texts)) * max(map(len, texts)))
    elif name == "join":
        lengths = [len(each) for each in arguments if isinstance(each, Sized)]
        _spend(len(subject) * max(lengths, default=0))
    elif name in ("indent", "tojson"):
        widths = [each if isinstance(each, int) else _size(each) for each in arguments]
        lines = subject.count("\n") + 1 if isinstance(subject, str) else _size(subject)
        _spend(lines * max(widths, default=0))


def _listed(value: Any) -> Any:
    return list(_timed(value)) if isinstance(value, Iterator) else value


def _bounded_filter(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    # Jinja hands some filters its context first.
    start = int(hasattr(function, "jinja_pass_arg"))

    @wraps(function)
    def bounded(*args: Any, **kwargs: Any) -> Any:
        subject, rest = _listed(args[start]), args[start + 1 :]
        _foresee(name, subject, [*rest, *kwargs.values()])
        return _measured(function(*args[:start], subject, *rest, **kwargs))

    return bounded


class _Namespace(Namespace):
    """Keeps its content out of print, since namespaces can nest without being measured."""

    def __repr__(self) -> str:
        return "<Namespace>"


class _Meter(NodeTransformer):
    """Puts the clock into loops, and the measure around literals, slices and `~`."""

    def _through(self, name: str, node: nodes.Expr) -> nodes.Filter:
        return nodes.Filter(node, name, [], [], None, None, lineno=node.lineno)

    def visit_For(self, node: nodes.For) -> nodes.Node:
        self.generic_visit(node)
        node.iter = self._through("_timed", node.iter)  # type: ignore[arg-type]
        return node

    def visit_Concat(self, node: nodes.Concat) -> nodes.Node:
        self.generic_visit(node)
        return self._through("_concat", nodes.List(node.nodes, lineno=node.lineno))

    def visit_List(self, node: nodes.Expr) -> nodes.Node:
        self.generic_visit(node)
        return self._through("_measured", node) if getattr(node, "ctx", "load") == "load" else node

    visit_Tuple = visit_Dict = visit_List

    def visit_Getitem(self, node: nodes.Getitem) -> nodes.Node:
        sliced = isinstance(node.arg, nodes.Slice)
        return self.visit_List(node) if sliced else self.generic_visit(node)


class BoundedEnvironment(ImmutableSandboxedEnvironment):
    """It has no loader, so `include`, `import` and `extends` reach nothing."""

    intercepted_binops = frozenset({"+", "*", "**", "%"})
    concat = staticmethod(_concat)  # type: ignore[assignment]

    def __init__(
        self,
        filters: Mapping[str, Callable[..., Any]],
        functions: Mapping[str, Callable[..., Any]],
        **options: Any,
    ) -> None:
        super().__init__(optimized=False, **options)
        self.filters = {
            name: _bounded_filter(name, function)
            for name, function in {**self.filters, **filters}.items()
            if name not in _REMOVED_FILTERS.split()
        }
        self.filters |= {
            "_timed": _timed,
            "_measured": _measured,
            "_concat": lambda parts: _concat(map(str, parts)),
        }
        del self.globals["lipsum"]
        # The class `dict` would bring its methods along, unbound and so unguarded.
        self.globals |= {
            **functions,
            "namespace": _Namespace,
            "dict": lambda *a, **k: dict(*a, **k),
        }

    def compile_bounded(self, source: str) -> jinja2.Template:
        # Jinja works out constant expressions while it compiles.
        start_clock()
        tree = _Meter().visit(self.parse(source))
        return self.from_string(tree.set_environment(self))

    def getattr(self, obj: Any, attribute: str) -> Any:
        # `message.role` is most of a template's work, and Jinja gets there by an exception.
        if type(obj) is dict and attribute in obj and attribute not in _DICT_ATTRIBUTES:
            return obj[attribute]
        return super().getattr(obj, attribute)

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        if attr in _REMOVED_METHODS and callable(value):
            return False
        return super().is_safe_attribute(obj, attr, value)

    def unsafe_undefined(self, obj: Any, attribute: str) -> jinja2.Undefined:
        raise SecurityError(f"a template may not use the attribute {attribute!r}")

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:  # type: ignore[override]
        args = tuple(map(_listed, args))
        method = getattr(function, "__wrapped__", function)
        subject = getattr(method, "__self__", None)
        if isinstance(subject, str):
            given = [value for name, value in kwargs.items() if not name.startswith("_")]
            _foresee(method.__name__, subject, [*args, *given])
        _spend(_ENTRY)
        return _measured(super().call(context, function, *args, **kwargs))

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "%" and isinstance(left, str):
            _foresee("format", left, [right])
        elif operator == "*":
            for times, repeated in ((left, right), (right, left)):
                if isinstance(times, int):
                    _spend(max(times, 0) * _size(repeated))
        elif operator == "**" and abs(right) > MAX_INTEGER_BITS:
            raise SecurityError("the template builds too large a number")
        return _measured(self.binop_table[operator](left, right))
