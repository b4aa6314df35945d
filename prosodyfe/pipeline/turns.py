"""What came before a text, as a context: a passage, a result, or the turns of a conversation."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import Any, Protocol

from prosodyfe._util.muting import no_warnings
from prosodyfe.core.errors import ProsodyError
from prosodyfe.core.plan import Plan
from prosodyfe.core.run import Run
from prosodyfe.core.sentence import CONTEXT_SENTENCES, Context, Role, Sentence
from prosodyfe.core.utterance import Speech
from prosodyfe.host.stages import Stages
from prosodyfe.text import markdown, markdown_hidden, segmentation, ssml
from prosodyfe.text.quotations import speech_edges

CONTEXT_CHARACTERS = 2000  # A preceding text is read from this far back,
MAX_MARKUP_CHARACTERS = 100_000  # and its code blocks, reasoning and SSML from this far.
MAX_TEXTS = 20  # Read in search of the last sentences; a turn may have no words.

_ASSISTANT = ("assistant", "model", "ai")
_UNSPOKEN = ("system", "developer", "tool", "function")
_TEXT_PARTS = ("text", "input_text", "output_text", "input_audio", "output_audio", "audio_content")
_TAG = re.compile(r"<[^<>]*>")


class Message(Protocol):
    """A chat message, as an object of some framework."""

    @property
    def role(self) -> Any: ...


Turn = str | Plan | Speech | Context | Mapping[str, Any] | Message
Preceding = Turn | Sequence[Turn] | None
_Said = str | Plan | Speech | Context


def context(stages: Stages, preceding: Preceding) -> Context:
    """What `preceding` leaves for the next sentence."""
    if isinstance(preceding, Speech):
        return preceding.context
    if isinstance(preceding, Context):
        return preceding
    if preceding is None or isinstance(preceding, str | Plan):
        return _gathered(stages, [(preceding or "", "assistant")])
    listed = isinstance(preceding, Sequence) and not isinstance(preceding, bytes)
    turns: Any = preceding if listed else [preceding]
    return _gathered(stages, [said for turn in turns for said in _spoken(turn)])


def _spoken(turn: object) -> Iterator[tuple[_Said, Role]]:
    """What a turn says aloud, and who says it."""
    if isinstance(turn, _Said):
        yield turn, "user" if isinstance(turn, str) else "assistant"
        return
    role, content = _field(turn, "role"), _field(turn, "content") or _field(turn, "parts")
    if role is None and _field(turn, "type") is None:  # With only a type, it is a tool's call.
        raise ProsodyError(
            "context must be text, a Plan, a Speech, a message with a role and content, "
            f"or a list of those, not {type(turn).__name__}"
        )
    if role is not None and role not in _UNSPOKEN:
        if not isinstance(content, _Said):
            parts = content if isinstance(content, Sequence) else [content]
            content = "\n".join(filter(None, map(_part_text, parts)))
        yield content, "assistant" if role in _ASSISTANT else "user"


def _field(value: object, name: str) -> Any:
    return value.get(name) if isinstance(value, Mapping) else getattr(value, name, None)


def _part_text(part: object) -> str:
    if isinstance(part, str):
        return part
    text = _field(part, "text") or _field(part, "transcript")
    is_speech = _field(part, "type") in (None, *_TEXT_PARTS) and not _field(part, "thought")
    return text if is_speech and isinstance(text, str) else ""


def _gathered(stages: Stages, turns: Sequence[tuple[_Said, Role]]) -> Context:
    """Work back from the last turn, so that only the sentences that are kept are analysed."""
    kept: list[tuple[Sentence, Role]] = []
    for index in reversed(range(len(turns))[-MAX_TEXTS:]):
        said, role = turns[index]
        if len(kept) >= CONTEXT_SENTENCES or (isinstance(said, str) and markdown.ends_scene(said)):
            break
        if isinstance(said, Speech):  # Only the first turn brings what came before it.
            said = said.plan if index else said.context
        if isinstance(said, str):
            sentences = _last_sentences(stages, said, CONTEXT_SENTENCES - len(kept))
        else:
            sentences = list(said.sentences[-CONTEXT_SENTENCES:])
        if index and sentences and sentences[0].opens == "paragraph":
            # The focus models learnt from turns that were run together.
            sentences[0] = replace(sentences[0], opens="sentence")
        own_roles = said.roles if isinstance(said, Context) and role != "user" else ()
        roles = [*[role] * len(sentences), *own_roles][len(own_roles) :]
        kept[:0] = zip(sentences, roles, strict=True)
    found = Context()
    for sentence, role in kept:
        found = found.after(sentence, role)
    voiced = (said for said, role in turns if role != "user" and isinstance(said, Speech | Context))
    histories = ((s.context if isinstance(s, Speech) else s).pitched for s in voiced)
    # A result that was given an earlier one as its context repeats that one's history.
    for pitched in {id(p): p for history in histories for p in history}.values():
        found = found.after_pitch(pitched)
    return found


def _last_sentences(stages: Stages, text: str, count: int) -> list[Sentence]:
    """Whatever can be made of a text's end. What someone typed must never fail the reply."""
    found: list[Sentence] = []
    with no_warnings(), suppress(ProsodyError):
        runs = [replace(run, pause_s=None, controls=()) for run in _runs(stages, text)]
        found.extend(segmentation.sentences(_tail(stages, runs, count), stages.for_language))
    return found[-count:]


def _runs(stages: Stages, text: str) -> list[Run]:
    is_ssml, text = ssml.is_ssml(text), text[-MAX_MARKUP_CHARACTERS:]
    with suppress(ProsodyError):
        if is_ssml:
            return ssml.parse(text, stages.for_language, "paragraph")
        return list(markdown.parse(markdown_hidden.shown(text)[-CONTEXT_CHARACTERS:]))
    return [Run(segmentation.clean(_TAG.sub(" ", text)[-CONTEXT_CHARACTERS:]), opens="paragraph")]


def _tail(stages: Stages, runs: list[Run], count: int) -> list[Run]:
    """The runs of the last `count` sentences, from the start of any quotation that they are in."""
    firsts = [index for index, run in enumerate(runs) if run.opens or not index]
    for first, stop in reversed(list(pairwise([*firsts, len(runs)]))):
        text = "".join(run.text for run in runs[first:stop])
        edges = [*stages.split(text), len(text)] if text.strip() else []
        starts = [start for start, end in pairwise(edges) if re.search(r"\w", text[start:end])]
        if len(starts) >= count:
            quotes = speech_edges(text)
            outside = (at for at in starts[: len(starts) - count + 1] if _is_narration(quotes, at))
            cut = max(max(outside, default=0), len(text) - CONTEXT_CHARACTERS)
            return _without_start(runs[first:], cut)
        count -= len(starts)
    return runs


def _is_narration(quotes: Sequence[int], offset: int) -> bool:
    return bisect_left(quotes, offset) % 2 == 0


def _without_start(runs: list[Run], characters: int) -> list[Run]:
    for index, run in enumerate(runs if characters else ()):
        if characters < len(run.text):
            return [replace(run, text=run.text[characters:], opens="sentence"), *runs[index + 1 :]]
        characters -= len(run.text)
    return runs
