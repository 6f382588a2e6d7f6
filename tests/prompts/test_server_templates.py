"""Templates that a server sends: rendered as transformers does, and kept within bounds."""

import pytest

from quizharness.prompts import limits
from quizharness.prompts.sandbox import Template, TemplateError

LOOP = "{% for m in messages %}<{{ m.role }}>{{ m.content }}{% endfor %}"
NO_SYSTEM = [
    "{% if messages[0].role == 'system' %}{{ raise_exception('no') }}{% endif %}" + LOOP,
    LOOP.replace("in messages", "in messages if m.role != 'system'"),
]
FEATURES = """\
{%- macro shout(text) %}{{ text | upper | trim }}!{% endmacro -%}
{% set seen = namespace(count=0, roles=[]) %}
{% for message in messages[:] %}
    {% if message.name %}never{% endif %}
    {% if loop.index > 5 %}{% break %}{% endif %}
    {% set seen.count = seen.count + 1 %}
    {% set seen.roles = seen.roles + [message['role']] %}
    {% generation %}{{ shout(message.content) ~ loop.revindex }}{% endgeneration %}

{{ message | tojson }} {{ message.content.split(' ')[-1].replace('ü', '<u>') }} {{ loop.last }}
{% endfor %}
{% for key, value in dict(a=1, b=(2, 3)).items() %}{{ "%s=%s" % (key, value) }}{% endfor %}
{{ seen.roles | join(", ") }} {{ "{}/{:>3}".format(seen.count, 2 ** 3 * 2 % 7) }} {{ "-" * 3 }}
{{ messages | selectattr("role", "eq", "user") | map(attribute="content") | list | length }}
{% set block %}a
b{% endset %}{{ block | indent(2) }} {{ {"k": [1]} | tojson(indent=2) }} {{ tools is none }}
"""


def test_it_renders_as_transformers_does():
    from transformers.utils.chat_template_utils import render_jinja_template

    messages = [{"role": "user", "content": " <a> & grün "}, {"role": "assistant", "content": "b"}]
    expected = render_jinja_template([messages], chat_template=FEATURES)[0][0]
    written = Template(FEATURES, "t", strict=False).render({"messages": messages, "tools": None})
    assert written == expected


def test_the_date_never_changes():
    assert Template("{{ strftime_now('%d %b %Y') }}", "t").render({}) == "26 Jul 2024"


@pytest.mark.parametrize("template", NO_SYSTEM)
@pytest.mark.parametrize("route", ["raw", "chat"])
def test_the_system_prompt_never_vanishes(prompter, question, template, route):
    made = prompter({"chat_template": template, "route": route}, system_prompt="Be a pirate.")
    prompt = made.ask(question("x", "y"), (0, 1))
    assert [message.role for message in prompt.messages] == ["user"]
    assert "Be a pirate.\n\nChoose" in prompt.transcript()


def test_on_a_chat_route_the_name_tells_that_there_is_no_system_role(prompter, question):
    server = {"model": "gemma-2-9b-it", "route": "chat", "chat_template": None}
    (message,) = prompter(server, system_prompt="Arr.").free(question("x", "y")).messages
    assert message.content.startswith("Arr.\n\n")


@pytest.mark.parametrize(
    ("reply_start", "expected"),
    [
        ("{% if enable_thinking is false %}<off>{% else %}<think>{% endif %}", "<off>"),
        ("{{ '<think>\n' }}", "<think>\n\n</think>\n\n"),
        ("<my:think>", "<my:think></my:think>"),
        ("<think></think>", "<think></think>"),
        ("<|START_THINKING|>", "<|START_THINKING|><|END_THINKING|>"),
    ],
)
def test_thinking_is_switched_off_or_closed(prompter, reply_start, expected):
    template = LOOP + "{% if add_generation_prompt %}<assistant>" + reply_start + "{% endif %}"
    outline = prompter({"chat_template": template}).wording.outline
    assert outline == f"<user>QUESTION<assistant>{expected}ANSWER"


def test_the_reply_goes_on_the_channel_that_finished_replies_use(prompter):
    template = (
        "{% for m in messages %}<{{ m.role }}>{{ '<final>' if m.role == 'assistant' }}"
        "{{ m.content }}<end>{% endfor %}{{ '<assistant>' if add_generation_prompt }}"
    )
    made = prompter({"chat_template": template})
    assert made.wording.outline == "<user>QUESTION<end><assistant><final>ANSWER"
    assert made.family.stop == ("<end>", "</s>")


def test_a_template_that_wants_parts_still_gets_the_text(prompter):
    template = (
        "{% for m in messages %}{% for p in m.content %}{{ p.text }}{% endfor %}|{% endfor %}"
    )
    assert prompter({"chat_template": template}).wording.outline == "QUESTION|ANSWER"


@pytest.mark.parametrize(
    "source",
    [
        "{{ ''.__class__ }}",
        "{{ raise_exception.__globals__ }}",
        "{{ messages | attr('__class__') }}",
        "{{ '{0.__class__}'.format(messages) }}",
        "{{ messages.append(1) }}",
        "{% include 'other.jinja' %}",
        "{% extends 'other.jinja' %}",
        "{% import 'other.jinja' as other %}",
    ],
)
def test_it_reaches_neither_python_nor_files(write, source):
    write("other.jinja", "text")
    with pytest.raises(TemplateError, match=r"^t:1: "):
        Template(source, "t", strict=False).render({"messages": []})


def doubling(start, step):
    return (
        f"{{% set n = namespace(v={start}) %}}{{% for _ in range(99) %}}"
        f"{{% set n.v = {step} %}}{{% endfor %}}{{{{ n.v }}}}"
    )


@pytest.mark.parametrize(
    "source",
    [
        "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
        "{% macro f(n) %}{{ f(n - 1) ~ f(n - 1) if n }}{% endmacro %}{{ f(60) }}",
        "{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}",
        "{% set big = 'x' * 50000 %}{% for _ in range(99) %}{{ big }}{% endfor %}",
        "{{ 'x' * 10**8 }}",
        "{{ 9 ** 99999 }}",
        "{{ 'x'.ljust(10**8) }}",
        "{{ 'x' | center(10**8) }}",
        "{{ 'x\ny' | indent(10**8) }}",
        "{{ '%99999999d' % 1 }}",
        "{{ '{:99999999}'.format(1) }}",
        "{{ '{:{}}'.format(1, 10**8) }}",
        "{{ ('x' * 9999).replace('x', 'y' * 9999) }}",
        "{{ range(9999) | join('y' * 9999) }}",
        "{{ [[1]] | tojson(indent=10**8) }}",
        "{{ '{:99999999.2f}'.format(1) }}",
        "{{ '%(a)99999999d' | format(a=1) }}",
        "{{ ('x' * 50000).strip('y' * 50000) }}",
        "{% macro f(n) %}{{ f(n-1, varargs, varargs) if n else varargs }}{% endmacro %}{{ f(50) }}",
        doubling("'x'", "n.v ~ n.v"),
        doubling("'x'", "n.v + n.v"),
        doubling("[]", "[n.v, n.v]"),
        doubling("{}", "dict(a=n.v, b=n.v)"),
        doubling("3", "n.v * n.v"),
        "{{ " + "(" * 5000 + "1" + ")" * 5000 + " }}",
    ],
    ids=lambda source: source[:60],
)
def test_time_and_size_are_bounded(monkeypatch, source):
    monkeypatch.setattr(limits, "MAX_SECONDS", 0.2)
    monkeypatch.setattr(limits, "MAX_CHARS", 100_000)
    with pytest.raises(TemplateError, match=r"^t:\d+: "):
        Template(source, "t", strict=False).render({})
