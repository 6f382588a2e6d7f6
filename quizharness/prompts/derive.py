"""Writing a family file from a model's own chat template."""

import json
import re
from contextlib import suppress
from pathlib import Path

import yaml

from quizharness.backends.base import Endpoint
from quizharness.errors import InputError
from quizharness.files import write_atomically
from quizharness.prompts.check import check_template, shared_start
from quizharness.prompts.choose import NoTemplate, own_family
from quizharness.prompts.family import ASSISTANT, SERVER, SYSTEM, USER, Family
from quizharness.prompts.matching import pattern_for
from quizharness.prompts.prompt import Message
from quizharness.prompts.sandbox import TemplateError
from quizharness.prompts.sources import parse_source

_TEXTS = re.compile("|".join(each.content for each in (SYSTEM, USER, ASSISTANT)))


def new_family(name: str, endpoint: Endpoint, promptdir: Path) -> Path:
    """Save `derive_family`'s file where `--promptdir` finds it."""
    if not re.fullmatch(r"\w[\w.+-]{0,63}", name) or name.lower() == SERVER:
        raise InputError(f"{name!r} cannot name a template. Use letters, digits, - and _.")
    path = promptdir / f"{name}.jinja"
    if path.exists():
        raise InputError(f"{path} already exists. Choose another name, or remove that file.")
    write_atomically(path, derive_family(name, endpoint).encode())
    return path


def derive_family(name: str, endpoint: Endpoint) -> str:
    """A file that writes what the model's own template does.

    It is a short loop over the turns where that passes `check_template`, and otherwise holds the
    model's template whole.
    """
    model = endpoint.full_name or endpoint.model
    header: dict[str, object] = {
        "name": name,
        "description": f"From the chat template of {endpoint.model}",
        "models": [pattern_for(model)],
    }
    if endpoint.base_model:
        return _file(header | {"description": "A base model", "extends": "plain"}, "")
    try:
        own = own_family(endpoint)
    except NoTemplate as error:
        raise InputError(f"{model}: {error}. Give its hub name or folder to --from.") from error
    if endpoint.bos_token and "bos_token" in own.source.body.text:
        header["bos"] = endpoint.bos_token
    header["stop"] = list(own.stop)
    # Some templates take a system prompt only to put it in the first user turn, as we would.
    for system_turn in (own.has_system_role, False):
        with suppress(TemplateError, ValueError):
            system, body = _simplify(own, endpoint.bos_token, system_turn)
            text = _file(header if system is None else header | {"system": system}, body)
            family = Family(parse_source(text, Path(f"{name}.jinja")), endpoint)
            if all(each.same for each in check_template(family, endpoint)):
                return text
    header |= {"strict": False, "variables": {"eos_token": endpoint.eos_token}}
    return _file(header, own.source.body.text)


def _file(header: dict[str, object], body: str) -> str:
    fields = yaml.safe_dump(header, sort_keys=False, allow_unicode=True, default_flow_style=None)
    return f"---\n{fields}---\n{body}"


def _simplify(own: Family, bos_token: str, system_turn: bool) -> tuple[str | None, str]:
    """The default system prompt and a body, read off what stands between the turns' texts."""
    first, to_reply, to_user, last = _TEXTS.split(own.wrap([USER, ASSISTANT, USER]))
    writes_bos = "bos_token" in own.source.body.text and first.startswith(bos_token)
    bos = bos_token if writes_bos else ""
    unanswered = own.render([USER], reply_follows=False).partition(USER.content)[2]
    user_end = shared_start([to_reply, last, unanswered])
    user_start = to_user.removeprefix(user_end)
    if not (user_end and to_user.startswith(user_end)):
        user_start = shared_start([first.removeprefix(bos)[::-1], to_user[::-1]])[::-1]
    marks = {
        "user": (user_start, user_end),
        "assistant": (to_reply.removeprefix(user_end), to_user.removesuffix(user_start)),
    }

    start, system = first.removesuffix(user_start), None
    if system_turn:
        before, after, _ = _TEXTS.split(own.wrap([SYSTEM, USER]))
        if first.startswith(before) and first[len(before) :].endswith(after):
            start, system = bos, first[len(before) : len(first) - len(after)]
        marks["system"] = (before.removeprefix(start), after.removesuffix(user_start))

    opening = _sum("bos_token" if writes_bos else "", _quoted(start.removeprefix(bos)))
    lines = [f"{{{{ {opening} -}}}}"] if opening else []
    lines.append("{% for message in messages %}")
    for number, (role, (before, after)) in enumerate(marks.items()):
        content = "message.content" + (".strip()" if _strips(own, role) else "")
        lines.append(f'  {{% {"elif" if number else "if"} message.role == "{role}" %}}')
        lines.append(f"    {{{{- {_sum(_quoted(before), content, _quoted(after))} -}}}}")
    lines += ["  {% endif %}", "{% endfor %}"]
    if reply := _quoted(last.removeprefix(user_end)):
        lines += ["{% if add_generation_prompt %}", f"  {{{{- {reply} -}}}}", "{% endif %}"]
    return system, "\n".join(lines) + "\n"


def _strips(own: Family, role: str) -> bool:
    turns = [SYSTEM] * own.has_system_role + [USER, ASSISTANT, USER]
    padded = [Message(t.role, f"{t.content}\t") if t.role == role else t for t in turns]
    return own.wrap(padded) == own.wrap(turns)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False) if text else ""


def _sum(*terms: str) -> str:
    return " + ".join(filter(None, terms))
