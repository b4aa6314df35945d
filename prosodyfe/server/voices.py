"""The voices that the server was given. Nothing that a request names is ever opened or fetched."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from prosodyfe.frontend import Frontend, pipeline_of
from prosodyfe.host.abilities import MultiSpeakerEngine
from prosodyfe.host.protocols import implements
from prosodyfe.pipeline.runner import Pipeline
from prosodyfe.server.errors import Refusal

STOCK_VOICES = frozenset(
    "alloy ash ballad cedar coral echo fable marin nova onyx sage shimmer verse".split()  # noqa: SIM905
)


class Voices:
    def __init__(self, default: Frontend, others: Mapping[str, Frontend]) -> None:
        self.named = {"default": default, **others}
        last_first = list(reversed(self.named.values()))  # The first voice keeps a shared key.
        self._languages = {v.language.code: pipeline_of(v).stages for v in last_first}
        self._aliases = dict.fromkeys(default.language.voices.values(), default)
        self._aliases |= {own_name(voice): voice for voice in last_first}

    def find(self, name: str) -> Frontend | None:
        stock = self.named["default"] if name.lower() in STOCK_VOICES else None
        return self.named.get(name) or self._aliases.get(name) or stock

    def get(self, name: str) -> Frontend:
        if found := self.find(name):
            return found
        known = ", ".join(self.named)
        raise Refusal(400, f"unknown voice {name!r:.40}; use {known} or one of OpenAI's", "voice")

    def speaking(self, lang: str, *preferred: Frontend) -> Frontend:
        for frontend in (*preferred, *self.named.values()):
            if frontend.language.code == lang:
                return frontend
        raise Refusal(400, f"there is no voice for the language '{lang}'", "input")

    def pipeline(self, voice: Frontend, speed: float = 1.0) -> Pipeline:
        """It loads no language but those of the served voices."""
        pipeline = pipeline_of(voice.replace(rate=voice.settings["rate"] * speed))
        return replace(pipeline, stages=pipeline.stages.with_languages(self._languages))


def own_name(voice: Frontend) -> str:
    """What its engine calls it, such as en_US-john-medium, without any folder or suffix."""
    engine = str(pipeline_of(voice).stages.choice("engine"))
    name = voice.settings.get("voice") or voice.language.voices.get(engine, "default")
    return re.sub(r".*[/\\]|\.(onnx|bin)$", "", str(name))


def speakers(voice: Frontend) -> Sequence[str]:
    engine = voice.stage("engine")
    return engine.speakers if implements(engine, MultiSpeakerEngine) else ()
