"""Bounds on the time and memory that a template may take, which Jinja's own sandbox lacks.

Every loop step and call looks at the clock. Whatever can build a larger value from smaller ones
is measured: beforehand where one step could exhaust memory, and otherwise afterwards.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Set, Sized, ValuesView
from contextvars import ContextVar
from functools import wraps
from string import Formatter
from time import monotonic, thread_time
from typing import Any

import jinja2
from jinja2 import nodes
from jinja2.exceptions import SecurityError
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import Namespace
from jinja2.visitor import NodeTransformer

# Of processor time, so that a busy or suspended machine fails no template.
MAX_SECONDS = 2.0
MAX_CHARS = 4_000_000
# All the values that one rendering builds, together.
MAX_TOTAL_CHARS = 30 * MAX_CHARS
MAX_INTEGER_BITS = 256

# These pad or repeat by an argument, or take quadratic time. No chat format needs them.
_REMOVED_FILTERS = "batch center pprint random round slice striptags sum urlize wordwrap"
_REMOVED_METHODS = frozenset(
    {"center", "encode", "expandtabs", "fromkeys", "ljust", "rjust", "to_bytes", "translate"}
    | {"zfill", "format_map"}
)
# At worst these compare every character of the text with every one of the argument.
_SEARCHES = frozenset(
    {"strip", "lstrip", "rstrip", "trim", "rfind", "rindex", "rsplit", "rpartition"}
)
_WIDE_PERCENT = re.compile(r"[%)][-+ #0-9.]*(?:\*|\d{4})")
_WIDE_SPEC = re.compile(r"\{|\d{4}")
_DICT_ATTRIBUTES = frozenset(dir(dict))
_JINJA_VARIABLES = ("_loop_vars", "_block_vars")
# What an entry of a list costs, in characters.
_ENTRY = 16


class _Budget:
    __slots__ = ("chars", "deadline", "grace")

    def __init__(self) -> None:
        self.chars = MAX_TOTAL_CHARS
        # The processor's clock is slow to read, and most renderings are over before this.
        self.grace = monotonic() + 0.01
        self.deadline = 0.0


_budget: ContextVar[_Budget] = ContextVar("template_budget")


def start_clock() -> None:
    _budget.set(_Budget())


def _spend(chars: int) -> None:
    budget = _budget.get()
    budget.chars -= chars
    if chars > MAX_CHARS or budget.chars < 0:
        raise SecurityError(f"the template builds more than {MAX_CHARS:,} characters")
    if monotonic() < budget.grace:
        return
    budget.deadline = budget.deadline or thread_time() + MAX_SECONDS
    if thread_time() > budget.deadline:
        raise SecurityError(f"the template runs for more than {MAX_SECONDS:g} seconds")


def _size(value: Any) -> int:
    """About how long `value` is when printed. It stops counting once past the limit."""
    if isinstance(value, str):
        return len(value)
    if value is True or value is False:
        return 0
    total, pending = 0, [value]
    while pending and total <= MAX_CHARS:
        item = pending.pop()
        if isinstance(item, str):
            total += len(item)
        elif isinstance(item, list | tuple | dict | Set | ValuesView | range):
            total += _ENTRY * len(item)
            pending.extend(item.items() if isinstance(item, dict) else item)
        elif isinstance(item, int) and item.bit_length() > MAX_INTEGER_BITS:
            raise SecurityError("the template builds too large a number")
    return total


def _measured(value: Any) -> Any:
    _spend(len(value) if type(value) is str else _size(value))
    return value


def _printable(value: Any) -> Any:
    """A text is printed by reference, and measured when the pieces are joined."""
    return value if type(value) is str else _measured(value)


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
    if name in ("format", "%"):
        text = str(subject)
        specs = () if name == "%" else (spec or "" for *_, spec, _ in Formatter().parse(text))
        if _WIDE_PERCENT.search(text) or any(map(_WIDE_SPEC.search, specs)):
            raise SecurityError("the template asks for too wide a field")
        _spend((text.count("%") + text.count("{")) * max(map(_size, arguments), default=0))
    elif name in _SEARCHES:
        _spend(_size(subject) * _size(arguments) // 1000)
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
        _foresee("%" if name == "format" else name, subject, [*rest, *kwargs.values()])
        return _measured(function(*args[:start], subject, *rest, **kwargs))

    return bounded


class _Namespace(Namespace):
    """Keeps its content out of print, since namespaces can nest without being measured."""

    def __repr__(self) -> str:
        return "<Namespace>"


class _Meter(NodeTransformer):
    """Puts the clock into loops, and the measure around literals, slices, searches and `~`."""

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

    visit_Tuple = visit_Dict = visit_Test = visit_List

    def visit_Compare(self, node: nodes.Compare) -> nodes.Node:
        quick = all(op.op in ("eq", "ne") and isinstance(op.expr, nodes.Const) for op in node.ops)
        return self.generic_visit(node) if quick else self.visit_List(node)

    def visit_Getitem(self, node: nodes.Getitem) -> nodes.Node:
        sliced = isinstance(node.arg, nodes.Slice)
        return self.visit_List(node) if sliced else self.generic_visit(node)


class BoundedEnvironment(ImmutableSandboxedEnvironment):
    """It has no loader, so `include`, `import` and `extends` reach nothing."""

    intercepted_binops = frozenset({"+", "*", "**", "%"})
    concat = staticmethod(_concat)

    def __init__(
        self,
        filters: Mapping[str, Callable[..., Any]],
        functions: Mapping[str, Callable[..., Any]],
        **options: Any,
    ) -> None:
        super().__init__(optimized=False, finalize=_printable, **options)
        self.filters = {
            name: _bounded_filter(name, function)
            for name, function in {**self.filters, **filters}.items()
            if name not in _REMOVED_FILTERS.split()
        }
        self.filters |= {
            "_timed": _timed,
            "_measured": _measured,
            "_concat": lambda parts: _concat(map(str, _measured(parts))),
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

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        args = tuple(map(_listed, args))
        given = _measured(
            [*args, *(v for name, v in kwargs.items() if name not in _JINJA_VARIABLES)]
        )
        method = getattr(function, "__wrapped__", function)
        if isinstance(subject := getattr(method, "__self__", None), str):
            _foresee(method.__name__, subject, given)
        return _measured(super().call(context, function, *args, **kwargs))

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "%" and isinstance(left, str):
            _foresee("%", left, [right])
        elif operator == "*":
            for times, repeated in ((left, right), (right, left)):
                if isinstance(times, int):
                    _spend(max(times, 0) * _size(repeated))
        elif operator == "**" and abs(right) > MAX_INTEGER_BITS:
            raise SecurityError("the template builds too large a number")
        return _measured(self.binop_table[operator](left, right))
