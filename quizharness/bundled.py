"""Where the bundled templates and quizzes are: in the wheel, or beside an editable install."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent

PROMPTS = _ROOT / "prompts"
QUESTIONS = _ROOT / "questions"
