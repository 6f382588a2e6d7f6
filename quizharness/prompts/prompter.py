"""Every prompt of a run, worded by one layout and wrapped by one family."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from quizharness.backends.base import Endpoint
from quizharness.errors import InputError
from quizharness.prompts.catalogue import Catalogue
from quizharness.prompts.choose import Choice, NoTemplate, best_match, choose_family
from quizharness.prompts.conversation import Conversations
from quizharness.prompts.defuse import Defuser
from quizharness.prompts.family import SERVER, Family
from quizharness.prompts.layout import follow
from quizharness.prompts.llmquiz import is_llmquiz
from quizharness.prompts.prompt import Continuations, Message, Order, Prompt
from quizharness.quiz.model import Question, Quiz
from quizharness.readings import Reply
from quizharness.runs.record import Wording
from quizharness.settings import Settings

__all__ = ["NoTemplate", "Prompter"]

log = logging.getLogger("quizharness")


class Prompter:
    def __init__(self, quiz: Quiz, settings: Settings, endpoint: Endpoint) -> None:
        catalogue = Catalogue(settings.promptdir)
        self._raw = endpoint.route == "raw"
        self._prefill = endpoint.prefill
        choice = _choose(settings, endpoint, catalogue)
        # On a chat route the server writes the markup, and a family only tells us about it.
        self.family = family = choice.family if choice else None
        in_use = choice if self._raw else None

        from_llmquiz = in_use is not None and is_llmquiz(in_use.family.source)
        layout_name = settings.layout or ("llmquiz" if from_llmquiz else "default")
        self._layout = layout = catalogue.layout(layout_name, settings.labels)
        self.reasons = layout.reasons
        self._phrases = layout.phrases

        own_tokens = [endpoint.bos_token, endpoint.eos_token]
        self._defuse = Defuser(
            endpoint.control_tokens, [*own_tokens, *(family.control_tokens if family else ())]
        )
        system = settings.system_prompt
        if system is None and in_use:
            system = in_use.family.system
        self._system = () if system is None else (Message("system", self._defuse(system)),)
        self._conversations = Conversations(
            quiz, layout, self._defuse, as_turns=settings.shots_as == "turns"
        )
        outline = self._opened(Prompt(self._begin([Message("user", "QUESTION")])), "ANSWER")
        self.wording = Wording(
            template=in_use.family.name if in_use else "chat",
            template_sha256=family.sha256 if family else "",
            reason=in_use.reason if in_use else "the server wraps the messages itself",
            layout=layout.name,
            layout_sha256=layout.sha256,
            system_prompt=system,
            opening=self._phrases.opening if self._raw or self._prefill else "",
            outline=outline.transcript(),
        )

    def ask(self, question: Question, order: Order, examples: Sequence[Question] = ()) -> Prompt:
        """Ends where the label comes next, or the reasoning if that comes first."""
        prefill = self._prefill or (self._raw and not question.images)
        bare = self._bare(question, order, examples, prefill=prefill)
        if not self._continues(bare):
            return self._opened(bare, "")
        if bare.labels and not self.reasons:
            return self._opened(bare, self._phrases.opening)
        prompt = self._opened(bare, self._phrases.reasoning_opening)
        # Stopping before the model's own answer line lets us write it, and read what follows.
        answer_line = "".join(self._answer_opening(prompt).strip().partition(":")[:2])
        if prompt.text is None or not answer_line:
            return prompt
        return replace(prompt, stop=(f"\n{answer_line}", *prompt.stop))

    def after_reasoning(self, prompt: Prompt, reply: Reply) -> Prompt:
        """Closes the reasoning, finished or cut off, and ends where the answer comes next."""
        reasoning = self._defuse(prompt.opening + reply.text).rstrip()
        if self._continues(prompt):
            opening = f"{reasoning}\n{self._answer_opening(prompt).lstrip()}"
            return self._opened(prompt, opening.lstrip())
        request = self._phrases.label_request if prompt.labels else self._phrases.number_request
        # Some APIs refuse an empty turn.
        return self._follow_up(prompt, reasoning or "…", request)

    def explain(self, prompt: Prompt, slot: int) -> Prompt:
        """Continues after the label of `slot`."""
        label, phrases = prompt.labels[slot], self._phrases
        if not self._continues(prompt):
            return self._follow_up(prompt, label, phrases.explanation_request)
        if not phrases.explanation_opening:
            return self._opened(prompt, follow(prompt.opening, label))
        # A small model cannot tell what its letter stood for, and would defend another option.
        said = self._defuse(f"{label}{phrases.closing or '.'} {prompt.options[slot]}".rstrip())
        return self._opened(prompt, follow(prompt.opening, said) + phrases.explanation_opening)

    def free(self, question: Question) -> Prompt:
        """The question in the file's order, with nothing put into the model's mouth."""
        order = tuple(range(len(question.options)))
        return self._opened(self._bare(question, order, (), prefill=False), "")

    def continuations(self, question: Question, examples: Sequence[Question] = ()) -> Continuations:
        """The question without its options, and each option as the text that would follow."""
        if not self._raw or self.family is None:
            raise InputError("Option likelihoods need a server that takes raw prompts.")
        if not question.options or any(each.images for each in (question, *examples)):
            raise InputError(
                f"Question {question.id}: likelihoods need options, and no images. "
                "Choose another --method."
            )
        turns, opening = self._conversations.unlabelled(question, examples)
        if not turns[0].content and self.family.control_tokens:
            turns[0] = Message("user", self._phrases.completion_instruction)
        # The space before an option belongs to its first token.
        opening = opening.rstrip(" ")
        texts = (follow(opening, option.text)[len(opening) :] for option in question.options)
        context = self.family.wrap(self._begin(turns), opening)
        return Continuations(context, tuple(map(self._defuse, texts)))

    def _bare(
        self, question: Question, order: Order, examples: Sequence[Question], *, prefill: bool
    ) -> Prompt:
        turns, options = self._conversations.labelled(question, order, examples, prefill=prefill)
        labels = self._layout.labels_for(question)
        return Prompt(self._begin(turns), labels=labels, options=tuple(options))

    def _begin(self, turns: Sequence[Message]) -> tuple[Message, ...]:
        messages = (*self._system, *turns)
        return self.family.fit(messages) if self.family else messages

    def _answer_opening(self, prompt: Prompt) -> str:
        return self._phrases.opening if prompt.labels else self._phrases.number_opening

    def _is_raw(self, prompt: Prompt) -> bool:
        return self._raw and not any(message.images for message in prompt.messages)

    def _continues(self, prompt: Prompt) -> bool:
        return self._prefill or self._is_raw(prompt)

    def _follow_up(self, prompt: Prompt, said: str, request: str) -> Prompt:
        turns = (Message("assistant", said), Message("user", request))
        return replace(prompt, messages=(*prompt.messages, *turns))

    def _opened(self, prompt: Prompt, opening: str) -> Prompt:
        """The same turns with the reply begun, and in the family's markup on a raw route."""
        family = self.family if self._is_raw(prompt) else None
        text = family.wrap(prompt.messages, opening) if family else None
        stop = family.stop if family else ()
        exact = bool(opening) and not self._layout.sums_spellings
        return Prompt(prompt.messages, opening, text, prompt.labels, stop, prompt.options, exact)


def _choose(settings: Settings, endpoint: Endpoint, catalogue: Catalogue) -> Choice | None:
    own_match = best_match(endpoint, catalogue.own_families)
    if endpoint.route == "raw":
        if settings.method == "likelihood" and settings.template is None and own_match is None:
            reason = f"likelihoods are of bare text, unless --template {SERVER} or another is named"
            return Choice(Family(catalogue.family("plain"), endpoint), reason)
        return choose_family(endpoint, catalogue, settings.template)
    if settings.template not in (None, SERVER):
        raise InputError(
            f"--template {settings.template} cannot apply: on a chat route, which images need "
            "too, the server writes the markup. Leave it out, or use a server with raw prompts."
        )
    if own_match:
        log.warning("%s is not used: on a chat route the server wraps.", own_match.source.path)
    try:
        return choose_family(endpoint, Catalogue())
    except NoTemplate:
        return None
