"""A plan, and its JSON form."""

import json
import re
from dataclasses import dataclass
from functools import cached_property

from prosodyfe.core.errors import ProsodyError
from prosodyfe.core.sentence import Sentence, Word
from prosodyfe.core.validate_text import check_sentence, need

FORMAT = "prosodyfe-plan"
VERSION = 2


@dataclass(frozen=True)
class Plan:
    """The prosody of a text. It round-trips through JSON, for editing and for other engines.

    >>> plan = Frontend().plan("We *left*. It rained.")
    >>> len(plan.sentences), len(plan.words), Plan.from_json(plan.to_json()) == plan
    (2, 4, True)
    """

    sentences: tuple[Sentence, ...]

    @cached_property  # Callers index it in loops.
    def words(self) -> tuple[Word, ...]:
        return tuple(word for sentence in self.sentences for word in sentence.words)

    def to_json(self) -> str:
        """JSON with a format version, and a line for each word."""
        return _dump(self)

    @staticmethod
    def from_json(text: str | bytes) -> "Plan":
        """Read `to_json`'s text. A bad field raises a `ProsodyError` that names it."""
        return _load(text)


def is_plan(text: str) -> bool:
    return bool(re.match(r"\s*\{", text) and re.search(rf'"format"\s*:\s*"{FORMAT}"', text))


def _dump(plan: Plan) -> str:
    """One line for each word, so that a person can find and edit it."""

    def dump(value: object) -> str:
        return json.dumps(value, ensure_ascii=False, default=vars)

    def sentence_lines(fields: dict[str, object], words: tuple[object, ...]) -> str:
        rows = ",\n".join(f"    {dump(word)}" for word in words)
        head = dump({name: value for name, value in fields.items() if name != "words"})
        return f'  {head[:-1]}, "words": [\n{rows}\n  ]}}'

    body = ",\n".join(sentence_lines(vars(s), s.words) for s in plan.sentences)
    return f'{{"format": "{FORMAT}", "version": {VERSION}, "sentences": [\n{body}\n]}}\n'


def _load(text: str | bytes) -> Plan:
    import pydantic

    try:
        document = json.loads(text.lstrip("\ufeff") if isinstance(text, str) else text)
        json.dumps(document, ensure_ascii=False).encode()  # Half a surrogate pair is no text.
    except (ValueError, RecursionError) as error:
        raise ProsodyError(f"the plan is not valid JSON: {error}") from error
    if not isinstance(document, dict) or document.pop("format", None) != FORMAT:
        raise ProsodyError(f'not a plan: it lacks "format": "{FORMAT}"')
    if (version := document.pop("version", None)) not in (1, VERSION):
        raise ProsodyError(f"the plan has version {version!r}; this prosodyfe reads 1 to {VERSION}")
    try:
        plan = pydantic.TypeAdapter(Plan).validate_python(document, extra="forbid")
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        unknown = first["type"] == "unexpected_keyword_argument"
        raise ProsodyError(
            f"plan, {where}: {'unknown field' if unknown else first['msg']}"
        ) from error
    if version == 1:  # Only a whole sentence could be speech.
        plan = Plan(tuple(s.with_words(quoted=[s.quoted] * len(s.words)) for s in plan.sentences))
    check_plan(plan)
    return plan


def check_plan(plan: Plan) -> None:
    """Refuse a plan that was edited into something that cannot be rendered."""
    if not plan.sentences:
        raise ProsodyError("the plan has no sentences")
    for index, sentence in enumerate(plan.sentences):
        try:
            need(sentence.words, "it has no words")
            check_sentence(sentence, sentence.text)
        except ValueError as error:
            raise ProsodyError(f"plan, sentences.{index}: {error}") from error
