"""Jinja as transformers sets it up for chat templates, with no way out and no way to run on."""

import json
import traceback
from collections.abc import Mapping
from datetime import datetime
from typing import Any, NoReturn

import jinja2
from jinja2 import nodes
from jinja2.ext import Extension, loopcontrols
from jinja2.parser import Parser

from quizharness.errors import InputError
from quizharness.prompts.limits import BoundedEnvironment, start_clock

MAX_SOURCE_CHARS = 200_000
# Today's date would change every prompt overnight, and a resumed run would start over.
# This is the one that Llama 3's templates fall back on.
TODAY = datetime(2024, 7, 26)


class TemplateError(InputError):
    """A template cannot be compiled, or fails on what it was given."""

    @property
    def deliberate(self) -> bool:
        """Whether the template itself refused, through `raise_exception`."""
        return isinstance(self.__cause__, _Refusal)


class _Refusal(Exception):
    pass


class _Generation(Extension):
    """`{% generation %}` marks the assistant's text for training, and prints it unchanged."""

    tags = {"generation"}  # noqa: RUF012

    def parse(self, parser: Parser) -> nodes.Node:
        line = next(parser.stream).lineno
        body = parser.parse_statements(("name:endgeneration",), drop_needle=True)
        return nodes.Scope(body, lineno=line)


def _refuse(message: str) -> NoReturn:
    raise _Refusal(message)


def _to_json(
    value: Any,
    ensure_ascii: bool = False,
    indent: int | None = None,
    separators: tuple[str, str] | None = None,
    sort_keys: bool = False,
) -> str:
    return json.dumps(
        value, ensure_ascii=ensure_ascii, indent=indent, separators=separators, sort_keys=sort_keys
    )


def _environment(undefined: type[jinja2.Undefined]) -> BoundedEnvironment:
    return BoundedEnvironment(
        filters={"tojson": _to_json},
        functions={"raise_exception": _refuse, "strftime_now": lambda form: TODAY.strftime(form)},
        trim_blocks=True,
        lstrip_blocks=True,
        extensions=[_Generation, loopcontrols],
        undefined=undefined,
    )


_STRICT = _environment(jinja2.StrictUndefined)
_LENIENT = _environment(jinja2.Undefined)


class Template:
    """`place` and `first_line` say where the source stands, for errors.

    Publishers' templates count on an undefined variable being false, so they are not `strict`.
    """

    def __init__(self, source: str, place: str, *, first_line: int = 1, strict: bool = True):
        self.source = source
        self._place = place
        self._first_line = first_line
        if len(source) > MAX_SOURCE_CHARS:
            raise TemplateError(f"{place}: a template may hold {MAX_SOURCE_CHARS:,} characters.")
        try:
            self._compiled = (_STRICT if strict else _LENIENT).compile_bounded(source)
        except jinja2.TemplateSyntaxError as error:
            raise self._error(error.lineno, error.message) from error
        except (RecursionError, SyntaxError, ValueError) as error:
            raise self._error(1, f"too deeply nested or too large to compile: {error}") from error

    def render(self, variables: Mapping[str, Any]) -> str:
        start_clock()
        compiled = self._compiled
        # `Template.render` would copy the variables twice more, for every prompt.
        context = compiled.new_context({**compiled.environment.globals, **variables}, shared=True)
        try:
            return compiled.environment.concat(compiled.root_render_func(context))
        except Exception as error:
            lines = [
                compiled.get_corresponding_lineno(line)
                for frame, line in traceback.walk_tb(error.__traceback__)
                if frame.f_globals.get("__jinja_template__") is compiled
            ]
            raise self._error(lines[-1] if lines else 1, str(error)[:500]) from error

    def _error(self, line: int, message: str | None) -> TemplateError:
        return TemplateError(f"{self._place}:{self._first_line + line - 1}: {message}")
