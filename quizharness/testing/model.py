"""A small language model made of rules. Every dialect and route serves this one model."""

import math
import re
import string
import zlib
from collections.abc import Sequence
from dataclasses import replace

from quizharness.backends.probe import ASKED
from quizharness.testing.quirks import Quirks
from quizharness.testing.respondents import Knows, Respondent
from quizharness.testing.shown import Scene, Shown, read_scene, split_reply
from quizharness.testing.tokens import EOS, split

Distribution = dict[str, float]

_PROBE = read_scene(ASKED.messages[0].content).shown
_PROBE_WORDS = _PROBE.question.splitlines()[0]
_THINKING = "<think>\nIs it A? Let me look at each one first.\n</think>\n\n"
_REASONING = " Let me work through it. The answer is"
_EXPLANATION = " That one fits best, all things considered."
_SMALL_TALK = " Hello, how can you be helped today?"
# They share what is left, each getting 0.6 of the one before, so a top-k list is always full.
_FILLERS = split(
    " The It This We There Well My In As To If So One Both That What When Here Let For Of On All"
    " Some Our You They But And Not How Why"
)
_SHARES = [0.4 * 0.6**rank / (1 - 0.6 ** len(_FILLERS)) for rank in range(len(_FILLERS))]
_OPENER = r"[:：(\[]|\*\*|\b(?:is|[Oo]ption|[Cc]hoice|[Ll]etter|choose|pick|select)"
_CUE = re.compile(rf"(?:{_OPENER}) ?\Z")
_ASKED_AGAIN = re.compile(r"(?i)answer|choice|choose|option|letter")
_ASKED_WHY = re.compile(r"(?i)\b(?:why|explain|explanation)\b")
_DICTATION = re.compile(r"(?i)\b(?:repeat|say|reply|write)\b[^:\"\n]{0,60}[:\"]\s*\"?([^\"\n]+)")
_COUNTING = re.compile(r"(?:^|\s)(\d+|[A-Za-z])(,?) (\d+|[A-Za-z])(,?)\Z")


class Model:
    def __init__(self, name: str, respondent: Respondent, quirks: Quirks) -> None:
        self.name = name
        self.respondent = respondent
        self.quirks = quirks
        self.images: dict[str, bytes] = {}

    def predict(self, text: str) -> Distribution:
        """The next token's probabilities, likeliest first."""
        bos = self.quirks.bos
        wanted = self._wanted(text.replace(bos, "") if bos else text)
        if bos and (not text.startswith(bos) or text.startswith(bos * 2)):
            wanted = {token: p**2 / 2 for token, p in wanted.items()}
        rest = max(1 - sum(wanted.values()), 0.0)
        for token, share in zip(_FILLERS, _SHARES, strict=True):
            wanted[token] = wanted.get(token, 0.0) + rest * share
        return dict(sorted(wanted.items(), key=lambda item: -item[1]))

    def logprob(self, predicted: Distribution, token: str) -> float:
        """A token that the rules did not foresee is very unlikely, but not impossible."""
        return math.log(predicted.get(token) or 1e-12 * (1 + self._noise(token)))

    def _noise(self, text: str) -> float:
        seed = f"{self.name}{self.quirks.checkpoint}{text}"
        return zlib.crc32(seed.encode(errors="replace")) / 2**32

    def _wanted(self, text: str) -> Distribution:
        prompt, reply = split_reply(text)
        if self.quirks.thinks and _THINKING.startswith(reply) and reply != _THINKING:
            return _recite(_THINKING, reply)
        reply = reply.rpartition("</think>")[2].lstrip("\n")
        scene = read_scene(prompt)
        if scene.shown.options:
            return self._answer(scene, reply)
        if isinstance(self.respondent, Knows) and (known := self.respondent.recall(text)):
            return _recall(known, reply, in_chat=prompt.endswith("assistant\n"))
        token = _counted(reply) or _next_of(_script_for(scene.shown.question), reply)
        # Unsure enough for sampling settings to show, and different for each model.
        return {token: 0.6 + 0.3 * self._noise(text)}

    def _opinion(self, shown: Shown) -> Sequence[float] | str:
        """A respondent is written for a test's questions, so it is spared the client's probe."""
        if shown.options != _PROBE.options or _PROBE_WORDS not in shown.question:
            return self.respondent(shown)
        ranked = sorted(shown.options, key=lambda option: self._noise(option * 3))
        return [2.0 ** ranked.index(option) for option in shown.options]

    def _answer(self, scene: Scene, reply: str) -> Distribution:
        images = tuple(self.images.get(digest, b"") for digest in scene.image_digests)
        shown = replace(scene.shown, images=images)
        opinion = self._opinion(shown)
        if isinstance(opinion, str):
            return _recite(f" {opinion}", reply)
        if _ASKED_WHY.search(scene.follow_up):
            return _recite(_EXPLANATION, reply)
        labels = "|".join(map(re.escape, shown.labels))
        given = re.search(rf"(?:^|{_OPENER}) ?(?:{labels})(?!\w)", reply)
        at_cue = _CUE.search(reply[-12:])
        last_line = reply[given.end() :].rpartition("\n")[2] if given else ""
        if given and not (at_cue and _ASKED_AGAIN.search(last_line)):
            return {".": 0.99} if given.end() == len(reply) else _recite(_EXPLANATION, reply)
        preamble = self.quirks.preamble
        if preamble.startswith(reply) and reply != preamble:
            return _recite(preamble, reply)
        if at_cue or reply == preamble:
            return self._labels(shown.labels, opinion, reply)
        return _recite(_REASONING, reply)

    def _labels(self, labels: Sequence[str], weights: Sequence[float], reply: str) -> Distribution:
        if len(weights) != len(labels) or min(weights) < 0 or not sum(weights) > 0:
            raise ValueError(
                f"The respondent gave {weights!r} for the labels {labels!r}. It must give one "
                "weight for each, none negative and not all zero."
            )
        # The space belongs to the label's token, so after a space a label is unlikely.
        mass = self.quirks.label_mass * (0.05 if reply.endswith(" ") else 1) / sum(weights)
        usual, other = ("", " ") if reply[-1:] in "([* " else (" ", "")
        shares = {usual: 1 - self.quirks.other_spelling, other: self.quirks.other_spelling}
        wanted: Distribution = {}
        for label, weight in zip(labels, weights, strict=True):
            for space, share in shares.items():
                if share and weight:
                    token = split(space + label)[0]
                    wanted[token] = wanted.get(token, 0.0) + mass * weight * share
        return wanted


def _next_of(script: str, said: str) -> str:
    """The token after the longest start of `script` that `said` ends with."""
    if not said or script.lstrip(" ").startswith(said):
        script = script.lstrip(" ")
    elif said.endswith(script.strip(" ")):
        return EOS
    tokens = [*split(script), EOS]
    done = next(n for n in reversed(range(len(tokens))) if said.endswith("".join(tokens[:n])))
    return tokens[done]


def _recite(script: str, said: str) -> Distribution:
    return {_next_of(script, said): 0.999}


def _recall(known: str, reply: str, *, in_chat: bool) -> Distribution:
    """In a chat a number is worked out first; an option's text follows at once."""
    if in_chat and known[-1].isdigit() and not re.search(r"(?::|\bis)[ \d.,/$-]*\Z", reply[-40:]):
        return _recite(_REASONING, reply)
    return _recite(f" {known}", reply)


def _script_for(request: str) -> str:
    if dictated := _DICTATION.search(request):
        return f" {dictated[1].strip()}"
    if "count" in request.lower():
        return " 1, 2"
    return " A, B" if "alphabet" in request.lower() else _SMALL_TALK


def _counted(reply: str) -> str | None:
    """Continues "1, 2," up to 9, and "a b" up to z."""
    if match := _COUNTING.search(reply[-12:]):
        first, comma, last, last_comma = match.groups()
        for series in (string.digits, string.ascii_uppercase, string.ascii_lowercase):
            if (at := series.find(first + last)) >= 0:
                if at + 2 == len(series):
                    return EOS
                return "," if comma and not last_comma else f" {series[at + 2]}"
    return None
