"""What the page shows: the words, and the sound and F0 before and after."""

import base64
from collections.abc import Sequence
from typing import Any

import numpy as np

from prosodyfe.core.audio import Audio, Track
from prosodyfe.core.plan import Plan
from prosodyfe.core.timing import Timing
from prosodyfe.core.utterance import Speech, Utterance
from prosodyfe.frontend import Frontend
from prosodyfe.server.encoding import encode

_GAP_S = 0.25  # Between the voice's own sentences.


def preview(frontend: Frontend, spoken: Sequence[tuple[Utterance, Speech]]) -> dict[str, Any]:
    sentences, befores, afters = [], list[Audio](), list[Audio]()
    for utterance, speech in spoken:
        (sentence,) = speech.plan.sentences
        rows = zip(sentence.words, sentence.emphasis, sentence.gaps, strict=True)
        words = [
            {"text": w.text, "gap": gap, "focus": w.focus, "emphasis": emphasis}
            | {"reason": w.reason, "mark": w.mark}
            for w, emphasis, gap in rows
        ]
        # The utterance's own track may be only the engine's prediction.
        before, after = map(frontend.stage("tracker").track, (utterance.audio, speech.audio))
        sentences.append(
            {
                "type": sentence.type,
                "words": words,
                "before": _take(utterance.audio, utterance.timing, before, befores),
                "after": _take(speech.audio, speech.timing, after, afters),
            }
        )
        rate_hz = utterance.audio.rate_hz
        befores += utterance.audio, Audio(np.zeros(round(_GAP_S * rate_hz)), rate_hz)
        afters.append(speech.audio)
    plan = Plan(tuple(speech.plan.sentences[0] for _, speech in spoken))
    return {
        "sentences": sentences,
        "before": _wav(befores),
        "after": _wav(afters),
        "plan": plan.to_json(),
    }


def _take(audio: Audio, timing: Timing, track: Track, earlier: Sequence[Audio]) -> dict[str, Any]:
    return {
        "start_s": sum(part.duration_s for part in earlier),
        "duration_s": audio.duration_s,
        "words_s": timing.words_s.round(3).tolist(),
        "times_s": track.times_s[::2].round(3).tolist(),
        "f0_hz": track.f0_hz[::2].astype(float).round(1).tolist(),
    }


def _wav(parts: Sequence[Audio]) -> str:
    blocks = (block for chunk in encode(parts, "wav", whole=True) for block in chunk.blocks)
    return base64.b64encode(b"".join(blocks)).decode()
