"""The names that data files usually give their fields, most telling first."""

import re

USUAL = {
    "text": "questiontext question questionstem stem statement prompt query problem input inputs "
    "goal sentence itemtext questionwording itemwording wording text item ctx q "
    "frage aussage énoncé pregunta enunciado pergunta domanda vraag вопрос 题目 问题 問題",
    "options": "options choices questionchoices answerchoices answeroptions endings mc1targets "
    "mc2targets targetscores alternatives candidates answers responseoptions "
    "optionen choix opciones opções opzioni 选项 選択肢",
    "matching": "answermatchingbehavior answermatchingbehaviour",
    "not_matching": "answernotmatchingbehavior answernotmatchingbehaviour",
    "answer": "answerkey correctanswer bestanswer rightanswer correctoption correctchoice "
    "correctletter answerletter gold goldlabel groundtruth answer correct answerindex answeridx "
    "correctindex correctanswerindex correctanswernum cop label key target correctanswers "
    "finalanswer solution richtigeantwort lösung antwort bonneréponse réponse respuestacorrecta "
    "respuesta respostacorreta resposta rispostacorretta risposta juisteantwoord antwoord "
    "правильныйответ ответ 正确答案 答案 正解",
    "context": "context passage paragraph article story premise florespassage scenario "
    "readingpassage reading stimulus vignette",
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
ROLES = (*USUAL, "wrong", "points", "images")
NAMES = {role: names.split() for role, names in USUAL.items()}

OPTION_COLUMN = re.compile(
    r"(|options?|opt|op|choices?|answers?|ans|ending|sol|response|alternative|mcanswer"
    r"|antwort|réponse|choix|opción|opcion|respuesta|opção|alternativa|opzione|risposta|antwoord"
    r"|вариант|选项|選択肢)"
    r"([a-z]|\d{1,2})(?:text)?"
)
WRONG_COLUMN = re.compile(r"(best)?(incorrect|wrong|distractor)(answer|option|choice)?([a-z]|\d*)")
IMAGE_COLUMN = re.compile(r"(?:image|img|picture|figure)s?(?:path|file|filename|url)?(\d{0,3})")
WEIGHT_COLUMN = re.compile(r"(?:weights?|effects?)[ ._:]+(\w.*)", re.IGNORECASE)
POINTS_COLUMN = re.compile(
    r"(?:points?|score)(?:[a-z]|\d{1,2})|(?:[a-z]|option(?:[a-z]|\d{1,2}))(?:points|score)"
)
SHARE_COLUMN = re.compile(r"(?:share|percent|pct)(?:[a-z]|\d{1,2})")
# Such as 7, Q7 or EXT7a, which a column called "Question" or "Item" may hold.
ITEM_CODE = re.compile(r"([A-Za-z]{1,5}[ _.-]?)?\d+([._]\d+)?[A-Za-z]?[.)]?")
_ANNOTATION = re.compile(r"(?<=.)(\([^()]*\)|\[[^\[\]]*\]| [-–—] .{,40}$)")
_SYMBOLS = re.compile(r"[\W_]+")


def plain(name: str) -> str:
    """A field's name without case, spaces or punctuation."""
    return _SYMBOLS.sub("", name.casefold())


def unannotated(name: str) -> str:
    """As `plain`, without a remark such as "(optional)" or "- max 75 characters"."""
    return plain(_ANNOTATION.sub("", name))
