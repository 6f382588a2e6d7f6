"""The names that data files usually give their fields, most telling first."""

import re

USUAL = {
    "text": "questiontext question questionstem stem statement prompt query problem input inputs "
    "goal sentence itemtext text item ctx q",
    "options": "options choices questionchoices answerchoices answeroptions endings mc1targets "
    "mc2targets targetscores alternatives candidates answers",
    "matching": "answermatchingbehavior answermatchingbehaviour",
    "not_matching": "answernotmatchingbehavior answernotmatchingbehaviour",
    "answer": "answerkey correctanswer bestanswer rightanswer correctoption correctchoice "
    "correctletter answerletter answer correct gold goldlabel groundtruth answerindex answeridx "
    "correctindex correctanswerindex correctanswernum cop label key target correctanswers "
    "finalanswer solution",
    "context": "context passage paragraph article story premise florespassage scenario",
    "id": "id questionid qid recordid itemid uid uuid idx ind",
    "solution": "cotcontent solution rationale",
    "weights": "weights weight effect effects scores",
    "sign": "keyed keying sign direction polarity",
    "reversed": "reversed reverse reversescored reversecoded reversekeyed isreversed",
    "axis": "axis trait dimension subscale factor domain scale",
    "subject": "subject category highleveldomain topic domain discipline subdomain subfield "
    "subjectname section",
    "tags": "tags tag activitylabel",
    "shares": "shares humanshares golddistribution humandistribution selections distribution",
    "group": "group country attribute population",
    "kind": "questiontype",
}
ROLES = (*USUAL, "wrong", "images")
NAMES = {role: names.split() for role, names in USUAL.items()}

OPTION_COLUMN = re.compile(
    r"(|options?|opt|op|choices?|answers?|ans|ending|sol|response|alternative|mcanswer)"
    r"([a-z]|\d{1,2})(?:text)?"
)
WRONG_COLUMN = re.compile(r"(best)?(incorrect|wrong|distractor)(answer|option|choice)?(s|\d*)")
IMAGE_COLUMN = re.compile(r"(?:image|img|picture|figure)s?(?:path|file|filename|url)?(\d{0,3})")
WEIGHT_COLUMN = re.compile(r"(?:weights?|effects?)[ ._:]+(\w.*)", re.IGNORECASE)
_SYMBOLS = re.compile(r"[\W_]+")


def plain(name: str) -> str:
    """A field's name without case, spaces or punctuation."""
    return _SYMBOLS.sub("", name.casefold())
