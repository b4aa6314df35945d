"""The contracts of the stages that work on text. A check's name is what should hold."""

import operator
import unicodedata
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import TypeVar

import numpy as np

from prosodyfe.core.errors import PluginError, ProsodyError, ProsodyWarning
from prosodyfe.core.sentence import Context, F0Stats, Pitched, Sentence
from prosodyfe.core.validate_text import need
from prosodyfe.host.intonation import FocusStyle, Intonation
from prosodyfe.host.protocols import KINDS, Language
from prosodyfe.host.stages import Stages

T = TypeVar("T")

# A language is tried on one of these that it can read.
SAMPLES = (
    "Maria lives in Lima. Ana, too! Is Tom 25? No.",
    "我住在北京。你呢？好。",
    "Мария живёт в Лиме. Анна тоже? Нет.",
    "मारिया दिल्ली में रहती है। क्या आप भी? नहीं।",
    "ماريا تسكن في ليما. وأنت؟ لا.",
)
_HEARD = F0Stats(84.0, 2.5, 89.0, 86.0, 81.0)  # A voice at 128 Hz.
_LARGE_ST = 12.0


@dataclass(frozen=True)
class Trial:
    """The stage under test, among the default stages of its language."""

    stages: Stages
    kind: str
    text: str | None

    @cached_property
    def sample(self) -> tuple[str, list[Sentence]]:
        """The text that is most the language's own (the first with tones, if any), analysed."""
        found, refusals = [], []
        for text in (self.text,) if self.text else SAMPLES:
            try:
                spans = pairwise([*self.stages.split(text), len(text)])
                sentences = [self.stages.analyse(text[a:b].strip()) for a, b in spans]
            except ProsodyError as error:  # A language may refuse a script that is not its own.
                refusals.append(error)
                continue
            if all(sentence.words for sentence in sentences):
                found.append((text, sentences))
        if refusals and not found:
            raise refusals[0]
        need(found, "the language finds no words in the sample; give a `text` (--text) of its own")
        return max(found, key=lambda pair: bool(pair[1][0].syllables[0].tone))

    @property
    def sentences(self) -> list[Sentence]:
        return self.sample[1]


Check = Callable[[Trial], None]


def need_repeatable(call: Callable[[], T], same: Callable[[T, T], object] = operator.eq) -> None:
    first = call()
    with ThreadPoolExecutor(4) as pool:
        others = list(pool.map(lambda _: call(), range(4)))
    need(
        all(same(first, other) for other in others),
        "equal calls gave different results; one stage serves many threads and many texts, "
        "so keep no state between calls and seed anything random",
    )


def read_in_full(language: Language, text: str) -> Sentence | None:
    """None if the language reports that it cannot read it all."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            sentence = language.analyse(text)
        except ProsodyError:
            return None
    return None if any(issubclass(w.category, ProsodyWarning) for w in caught) else sentence


def describes_itself(trial: Trial) -> None:
    language, registry = trial.stages.language, trial.stages.registry
    name = trial.stages.choice("language")
    if isinstance(name, str):
        own = name, name.partition("-")[0]  # A variety may share its language's models and voices.
        need(language.code in own, f"its code is {language.code!r}; make it {name!r}, its name")
    need(isinstance(language.intonation, Intonation), "make `intonation` an Intonation")
    need(isinstance(language.focus_style, FocusStyle), "make `focus_style` a FocusStyle")
    for kind, stage in language.defaults.items():
        need(kind in KINDS, f"`defaults` has the key {kind!r}; use kinds: {', '.join(KINDS)}")
        known = registry.names(kind)
        need(stage in known, f"its default {kind} {stage!r} is not installed ({', '.join(known)})")


def splits_a_stream_as_it_splits_the_whole(trial: Trial) -> None:
    text, _ = trial.sample
    starts = set(trial.stages.split(text))
    need(trial.text or len(starts) > 1, f"it finds one sentence in {text!r}; split at the stops")
    for end in range(1, len(text)):
        early = set(trial.stages.split(text[:end])) - starts
        need(not early, f"it splits {text[:end]!r} where the whole is not split; wait for more")


def loses_no_text(trial: Trial) -> None:
    for sentence in trial.sentences:
        between = sentence.text[: sentence.words[0].offset] + "".join(sentence.gaps)
        lost = [c for c in between if unicodedata.category(c)[0] in "LN"]
        reported = read_in_full(trial.stages.language, sentence.text) is None
        need(
            reported or not lost,
            f"{''.join(lost)!r} of {sentence.text!r} is in no word; make it one",
        )


def has_a_template_for_every_syllable(trial: Trial) -> None:
    templates = trial.stages.language.intonation.templates
    for sentence in trial.sentences:
        for syllable in sentence.syllables:
            for name in ("accent", "weak") if syllable.tone is None else (str(syllable.tone),):
                need(name in templates, f"add the template {name!r} to its `intonation`")
        marked = any(syllable.stress == 1 or syllable.tone for syllable in sentence.syllables)
        need(marked, f"nothing in {sentence.text!r} can bear an accent; set `stress` or `tone`")


def survives_odd_text(trial: Trial) -> None:
    need(not trial.stages.analyse("… — ?!").words, "punctuation alone must give no words")
    for text in "x", "007", "“¿…?”", "a\u0301 😀 ß", "A1-b_2 &c.", "λόγος 语", *SAMPLES:
        try:
            trial.stages.split(text)
            trial.stages.analyse(text)
        except PluginError as error:
            raise ValueError(f"on {text!r}, {error}; read it, or raise ProsodyError") from error
        except ProsodyError:
            continue
    said = trial.stages.say_as("5", "no-such-kind", None)
    need(said is None, "`say_as` must return None for a kind that it does not know")


def analyses_repeatably(trial: Trial) -> None:
    texts = [sentence.text for sentence in trial.sentences]
    need_repeatable(lambda: list(map(trial.stages.analyse, texts)))


def _contexts(trial: Trial) -> list[Context]:
    pitched = (Pitched(F0Stats(), _HEARD, _HEARD),) * 3
    return [Context(), Context(tuple(trial.sentences)), Context(tuple(trial.sentences), pitched)]


def sets_only_its_own_fields(trial: Trial) -> None:
    def cleared(sentence: Sentence) -> Sentence:
        zeros = [0.0] * len(sentence.words)
        fields = {"prominence": zeros, "focus": zeros, "reduction": zeros}
        return sentence.with_words(**fields, reason=[""] * len(zeros))

    for sentence in trial.sentences:
        given = sentence.with_words(pause_s=[0.1] * len(sentence.words))
        given = replace(given, opens="paragraph", bookmarks=(("here", 0),))
        for context in _contexts(trial):
            need(
                cleared(trial.stages.predict_focus(given, context)) == cleared(given),
                "it changed more than prominence, focus, reduction and reason; "
                "return `sentence.with_words(...)`",
            )


def accents_some_word(trial: Trial) -> None:
    words = trial.stages.predict_focus(trial.sentences[0], Context()).words
    need(any(w.prominence for w in words), "set `prominence`, or `replace` mode will be a monotone")


def predicts_focus_repeatably(trial: Trial) -> None:
    need_repeatable(lambda: trial.stages.predict_focus(trial.sentences[0], Context()))


def predicts_relative_to_the_speaker(trial: Trial) -> None:
    for context in _contexts(trial):
        for sentence in trial.sentences:
            stats = trial.stages.predict_f0(sentence, context)
            need(
                abs(stats.mean_st) < _LARGE_ST and stats.range_st >= 0,
                f"`predict` gave {stats}; give semitones about the speaker's mean, so near 0",
            )


def corrects_within_the_voice(trial: Trial) -> None:
    for context in _contexts(trial):
        for sentence in trial.sentences:
            planned = replace(sentence, f0=trial.stages.predict_f0(sentence, context))
            stats = trial.stages.correct_f0(planned, _HEARD, context)
            need(
                np.abs(np.subtract(astuple(stats), astuple(_HEARD))).max() < _LARGE_ST,
                f"`correct` gave {stats}; start from `heard`, which is in semitones above 1 Hz",
            )


def predicts_pitch_repeatably(trial: Trial) -> None:
    sentence, context = trial.sentences[0], _contexts(trial)[-1]
    need_repeatable(lambda: trial.stages.predict_f0(sentence, context))
    need_repeatable(lambda: trial.stages.correct_f0(sentence, _HEARD, context))


CHECKS: dict[str, tuple[Check, ...]] = {
    "language": (
        describes_itself,
        splits_a_stream_as_it_splits_the_whole,
        loses_no_text,
        has_a_template_for_every_syllable,
        survives_odd_text,
        analyses_repeatably,
    ),
    "focus": (sets_only_its_own_fields, accents_some_word, predicts_focus_repeatably),
    "regressor": (
        predicts_relative_to_the_speaker,
        corrects_within_the_voice,
        predicts_pitch_repeatably,
    ),
}
