import random

import pytest

from quizharness.errors import InputError
from quizharness.prompts.catalogue import Catalogue
from quizharness.prompts.defuse import ZERO_WIDTH_SPACE, Defuser
from quizharness.prompts.orders import orders_for
from quizharness.quiz.model import Image
from quizharness.readings import Reply

CHAT = {"route": "chat", "chat_template": None}


@pytest.fixture
def examples(question):
    return (
        question("ice", "fire", text="Which is hot?", keys=(1,)),
        question("lead", "air", text="Which is heavy?", keys=(0,)),
    )


def test_the_default_prompt_and_its_explanation(prompter, question):
    made = prompter(system_prompt="Be fair.")
    prompt = made.ask(question("Mars", "Moon", "Sun", context="It is night."), (1, 2, 0))
    assert prompt.text == (
        "<|im_start|>system\nBe fair.<|im_end|>\n<|im_start|>user\n"
        "Choose option A, B or C. Start with its letter, then give a short reason.\n\n"
        "It is night.\n\nWhich is red?\nA. Moon\nB. Sun\nC. Mars<|im_end|>\n"
        "<|im_start|>assistant\nAnswer: Option"
    )
    assert (prompt.labels, prompt.stop) == (("A", "B", "C"), ("<|im_end|>", "</s>"))
    assert made.explain(prompt, 2).text == prompt.text + " C. Mars\nReason:"
    assert made.free(question("x", "y")).text.endswith("B. y<|im_end|>\n<|im_start|>assistant\n")


@pytest.mark.parametrize("layout", ["default", *(f"paraphrase-{n}" for n in range(1, 6))])
def test_statements_on_one_scale_share_all_that_precedes_them(prompter, question, layout):
    made = prompter(quiz={"common_text": "Do you agree?"}, layout=layout)
    texts = [
        made.ask(question("No", "Yes", text=text, ordered=True), (1, 0)).text
        for text in ("Tea is nice.", "Rain is wet.")
    ]
    shared, rest = texts[0].split("Tea is nice.")
    assert texts[1] == f"{shared}Rain is wet.{rest}"
    assert shared.endswith("A. Yes\nB. No\n\nDo you agree?\n")
    assert rest.startswith("<|im_end|>")


def test_every_layout_is_worded_differently(prompter, question):
    texts = {prompter(layout=n).ask(question("x", "y"), (0, 1)).text for n in Catalogue().layouts}
    assert len(texts) == len(Catalogue().layouts) == 9
    assert not any(text.endswith(" ") for text in texts)


@pytest.mark.parametrize("shots_as", ["text", "turns"])
def test_the_mmlu_layout_is_lm_evals(prompter, question, examples, shots_as):
    made = prompter(layout="mmlu", template="plain", shots_as=shots_as)
    examples = [question(*e.options, text=e.text, keys=e.keys, subject="hot_air") for e in examples]
    assert made.ask(question("Mars", "Moon ", text=" Red? "), (0, 1), examples).text == (
        "The following are multiple choice questions (with answers) about hot air.\n\n"
        "Which is hot?\nA. ice\nB. fire\nAnswer: B\n\n"
        "Which is heavy?\nA. lead\nB. air\nAnswer: A\n\n"
        "Red?\nA. Mars\nB. Moon \nAnswer:"
    )


def test_examples_look_the_same_in_every_order(prompter, question, examples):
    made, asked = prompter(shots_as="turns"), question("x", "y", "z")
    prompts = [made.ask(asked, order, examples) for order in orders_for(asked, "all")]
    assert len({prompt.messages[:-1] for prompt in prompts}) == 1
    assert [m.content for m in prompts[0].messages[1::2]] == [
        "Answer: Option B",
        "Answer: Option A",
    ]
    assert len(made.ask(asked, (0, 1, 2), examples[:1]).messages) == 3


def test_examples_whose_key_is_always_first_do_not_teach_one_letter(prompter, question):
    examples = [question("right", "wrong", "worse", keys=(0,)) for _ in range(3)]
    turns = prompter(shots_as="turns").ask(question("x", "y"), (0, 1), examples).messages
    for label, asked, answer in zip("ABC", turns[0::2], turns[1::2], strict=False):
        assert answer.content == f"Answer: Option {label}"
        assert f"{label}. right" in asked.content


def test_likelihoods_are_of_bare_text_as_in_lm_eval(prompter, question, examples):
    made = prompter(method="likelihood")
    asked = made.continuations(question("Mars", "the Moon"), examples[:1])
    assert (
        asked.context == "Question: Which is hot?\nAnswer: fire\n\nQuestion: Which is red?\nAnswer:"
    )
    assert asked.texts == (" Mars", " the Moon")

    start = question("sits.", "flies.", text="The cat ", completion=True)
    example = question("barks.", "moos.", text="A dog", completion=True, keys=(0,))
    assert made.continuations(start).context == "The cat"
    assert made.continuations(start, [example]).context == "A dog barks.\n\nThe cat"
    assert made.continuations(start).texts == (" sits.", " flies.")


def test_in_chat_markup_the_text_to_finish_is_the_assistants(prompter, question):
    made = prompter(method="likelihood", template="server")
    context = made.continuations(question("a", "b", text="The cat", completion=True)).context
    assert context.endswith("passage.<|im_end|>\n<|im_start|>assistant\nThe cat")


def test_reasoning_is_closed_even_when_cut_off(prompter, question):
    made = prompter(layout="reasoning")
    prompt = made.ask(question("x", "y"), (0, 1))
    assert made.reasons
    assert prompt.text.endswith("assistant\nLet's think step by step.")
    assert "\nAnswer:" in prompt.stop
    closed = made.after_reasoning(prompt, Reply(" Rust is<|im_end|> \n", "length"))
    assert closed.text == prompt.text + " Rust is<\u200b|im_end|>\nAnswer: Option"
    assert closed.labels == ("A", "B")


def test_a_number_is_asked_for_after_the_working(prompter, question):
    example = question(text="1 + 1?", number="2", solution="One and one make two.")
    made = prompter(template="plain")
    prompt = made.ask(question(text="2 + 3?", number="5"), (), [example])
    assert made.after_reasoning(prompt, Reply(" Add them.")).text == (
        "Solve the problem step by step, then give the final answer as a number.\n\n"
        "1 + 1?\nLet's think step by step. One and one make two.\nThe final answer is 2\n\n"
        "2 + 3?\nLet's think step by step. Add them.\nThe final answer is"
    )


def test_without_prefill_turns_are_added_instead(prompter, question, examples):
    made = prompter(CHAT, shots_as="turns")
    prompt = made.ask(question("x", "y"), (0, 1), examples[:1])
    assert (prompt.opening, prompt.text, prompt.messages[1].content) == ("", None, "B")
    assert [(m.role, m.content) for m in made.explain(prompt, 1).messages[-2:]] == [
        ("assistant", "B"),
        ("user", "Briefly explain why you chose that option."),
    ]
    assert [m.content for m in made.after_reasoning(prompt, Reply("Hm.")).messages[-2:]] == [
        "Hm.",
        "Now reply with only the letter of your answer.",
    ]
    assert prompter(CHAT | {"prefill": True}).ask(question("x", "y"), (0, 1)).opening


def test_each_image_has_a_mark_of_its_own(prompter, question):
    example = question("x", "y", text="See <image 1>.", keys=(1,), images=(Image(1, "first"),))
    asked = question("<image 2>", "y", images=(Image(1, "second"), Image(2, "third")))
    prompt = prompter().ask(asked, (1, 0), [example])
    (message,) = prompt.messages
    assert prompt.text is None
    assert [(i.mark, i.sha256) for i in message.images] == [
        (1, "first"),
        (2, "second"),
        (3, "third"),
    ]
    assert "See <image 1>." in message.content
    assert message.content.endswith("<image 2>\nWhich is red?\nA. y\nB. <image 3>")


def test_digits_come_after_a_bracket_so_that_no_space_token_precedes_them(prompter, question):
    made = prompter(labels="digits")
    prompt = made.ask(question("x", "y"), (0, 1))
    assert "its number" in prompt.text
    assert prompt.text.endswith("(1) x\n(2) y<|im_end|>\n<|im_start|>assistant\nAnswer: Option (")
    assert made.explain(prompt, 1).opening == "Answer: Option (2) y\nReason:"
    assert made.wording.layout_sha256 == prompter().wording.layout_sha256


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("A,A", "begin alike"),
        ("1,10", "begin alike"),
        ("A,,B", "empty"),
        ("leters", "No label set"),
    ],
)
def test_bad_labels_are_refused(prompter, labels, message):
    with pytest.raises(InputError, match=message):
        prompter(labels=labels)


def test_too_few_labels_name_the_question(prompter, question):
    with pytest.raises(InputError, match="Question q has 3 options"):
        prompter(labels="XY").ask(question("x", "y", "z"), (0, 1, 2))


def test_a_quiz_and_a_layout_in_another_language(prompter, question, write):
    write("t/layouts/de.jinja", '---\nopening: "Antwort:"\nlabels: [X, Y]\n---\n')
    made = prompter(
        quiz={"instruction": "Wähle {{ 1 }}."}, layout="de", promptdir="t", template="plain"
    )
    text = made.ask(question("ja", "nein", text="Gut?"), (0, 1)).text
    assert text == "Wähle {{ 1 }}.\n\nGut?\nX. ja\nY. nein\nAntwort:"


def test_an_error_in_a_layouts_header_gives_its_line(prompter, write):
    write("t/layouts/x.jinja", '---\nname: x\nopening: "{{ nope }}"\n---\n')
    with pytest.raises(InputError, match=r"x.jinja:3: 'nope' is undefined"):
        prompter(layout="x", promptdir="t")


@pytest.mark.parametrize("server", [{}, CHAT])
def test_control_tokens_are_defused_wherever_they_come_from(prompter, question, server):
    tokens = ["<|im_end|>", "<|eot_id|>", "<｜User｜>", "[/INST]", "<end_of_turn>", "</s>", "[e~["]
    text = "{{ 7 * 7 }} {% if %} " + "".join(tokens)
    made = prompter(
        server | {"control_tokens": ("[e~[",)},
        quiz={"common_text": text, "instruction": text},
        system_prompt=text,
        shots_as="turns",
    )
    asked = question(text, "y", text=text, context=text, keys=(0,))
    prompt = made.ask(asked, (0, 1), [asked])
    for each in (made.explain(prompt, 0), made.after_reasoning(prompt, Reply(text))):
        said = "\n".join([*(message.content for message in each.messages), each.opening])
        assert not any(token in said for token in tokens)
        assert said.replace(ZERO_WIDTH_SPACE, "").count(text) >= 10


def test_ordinary_text_is_left_byte_exact(prompter, question):
    text = "a<b|c>d <s>old</s> <b>x</b> [1] [sic] f <| g |> h <image 1> USER: é\r\n\t∀x  \\n"
    server = {"control_tokens": ("<|im_end|>", "\n\n", "old"), "eos_token": "<|im_end|>"}
    assert (
        f"\n{text}\nA. {text}\n"
        in prompter(server).ask(question(text, "y", text=text), (0, 1)).text
    )


def test_no_token_survives_however_they_nest():
    tokens = ["<|a|>", "<<a>>", "<a>", "a>>"]
    defuse, chance = Defuser(tokens), random.Random(0)
    for _ in range(2000):
        text = "".join(chance.choices(["<", ">", "|", "a", *tokens], k=8))
        assert not any(token in defuse(text) for token in tokens)
        assert defuse(text).replace(ZERO_WIDTH_SPACE, "") == text
