"""A class for each row of languages.toml."""

import re
import tomllib
from pathlib import Path
from typing import Any

from prosodyfe import EspeakLanguage, FocusStyle, ProsodyError

_DATA = tomllib.loads(Path(__file__).with_name("languages.toml").read_text("utf-8"))
# Common in English, and seldom words of another language.
_ENGLISH = frozenset("the and you that with this they have what are there from would".split())  # noqa: SIM905
# Set by hand. These words are about a sixth of English prose, so a quoted title stays below.
MIN_ENGLISH_WORDS, MIN_ENGLISH_SHARE = 3, 0.12
MAX_CHECKED_CHARACTERS = 100_000


class TableLanguage(EspeakLanguage):
    def check_text(self, text: str) -> None:
        """English shares a script with most of them, and is the likeliest mistake."""
        super().check_text(text)
        words = re.findall(r"\w+", text[:MAX_CHECKED_CHARACTERS].lower())
        english = sum(word in _ENGLISH for word in words)
        own = sum(map(set(self.function_words.split()).__contains__, words))
        if english >= max(MIN_ENGLISH_WORDS, MIN_ENGLISH_SHARE * len(words), own + 1):
            raise ProsodyError(
                f"{text.strip()[:20]!r} is English, not '{self.code}'; "
                "choose the language en, and a voice for it"
            )


def _language(code: str, row: dict[str, Any]) -> type[EspeakLanguage]:
    members = _DATA["language"].get(code.partition("-")[0], {}) | {"tags": ()} | row
    members["tones"] = {int(tone): levels for tone, levels in members.get("tones", {}).items()}
    if "focus_style" in members:
        members["focus_style"] = FocusStyle(**members["focus_style"])
    return type(f"TableLanguage[{code}]", (TableLanguage,), members | {"code": code})


_ROWS = {code: {} for code in _DATA["codes"].split()} | _DATA["language"]
LANGUAGES = {code: _language(code, row) for code, row in sorted(_ROWS.items())}
