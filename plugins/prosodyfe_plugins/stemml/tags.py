"""A sentence's neutral melody: its phrases, and a tag for each syllable, from the text alone."""

import numpy as np

from prosodyfe import Floats, Intonation, Sentence, Syllable, Timing, Word
from prosodyfe_plugins.stemml.solve import Tag

PHRASE_PAUSE_S = 0.15  # A pause that is heard, which is what ends a phrase in the Cantonese paper.
BASE_STRENGTH = 2.0
BOUNDARY_S = 0.2
BOUNDARY_STRENGTH = 4.0


def phrases(sentence: Sentence, timing: Timing) -> list[range]:
    """The words of each phrase."""
    pauses_s = timing.words_s[1:, 0] - timing.words_s[:-1, 1]
    edges = [0, *(np.flatnonzero(pauses_s > PHRASE_PAUSE_S) + 1), len(sentence.words)]
    return list(map(range, edges[:-1], edges[1:]))


def features(sentence: Sentence, phrase: range, index: int) -> list[str]:
    """The names that `Intonation.strength_weights` may weigh, for one word."""
    word = sentence.words[index]
    flags = {
        "phrase initial": index == phrase[0],
        "phrase final": index == phrase[-1],
        "sentence initial": index == 0,
        "sentence final": index == len(sentence.words) - 1,
    }
    names = ["bias", f"pos {word.pos}", f"length {min(len(word.syllables), 4)}"]
    return names + [name for name, holds in flags.items() if holds]


def template_name(word: Word, syllable: Syllable) -> str:
    if syllable.tone is not None:
        return str(syllable.tone)
    return "accent" if syllable.stress == 1 and word.prominence > 0.5 else "weak"


def syllable_tags(sentence: Sentence, timing: Timing, model: Intonation) -> list[Tag]:
    """One tag for each syllable. One without a template has no strength."""
    tags: list[Tag] = []
    for phrase in phrases(sentence, timing):
        for index in phrase:
            word = sentence.words[index]
            names = features(sentence, phrase, index)
            strength = np.exp(sum(model.strength_weights.get(name, 0) for name in names))
            count = len(word.syllables)
            weights = model.metrical_weights.get(count, (1.0,) * count)
            for syllable, weight in zip(word.syllables, weights, strict=True):
                start_s, end_s = timing.syllables_s[len(tags)]
                centre_s = (start_s + end_s) / 2 + model.ctrshift * (end_s - start_s)
                half_s = model.wscale * (end_s - start_s) / 2
                span_s = centre_s - half_s, centre_s + half_s
                if template := model.templates.get(template_name(word, syllable)):
                    points_st = np.array(template.points_st) * (strength * weight) ** model.atype
                    tags.append(
                        Tag(*span_s, points_st, BASE_STRENGTH * strength * weight, template.type)
                    )
                else:
                    tags.append(Tag(*span_s, np.zeros(5), 0.0))
    return tags


def boundary_tags(sentence: Sentence, timing: Timing, model: Intonation) -> list[Tag]:
    tags = []
    for phrase in phrases(sentence, timing):
        ends = phrase.stop == len(sentence.words) and not sentence.gaps[-1].startswith((",", "，"))
        if template := model.boundaries.get(sentence.type if ends else "continuation"):
            end_s = timing.words_s[phrase[-1], 1]
            points_st = np.array(template.points_st)
            tags.append(Tag(end_s - BOUNDARY_S, end_s, points_st, BOUNDARY_STRENGTH, template.type))
    return tags


def phrase_curve_st(
    sentence: Sentence, timing: Timing, model: Intonation, times_s: Floats
) -> Floats:
    """A straight line through each phrase, about the speaker's median."""
    ends_s = [
        (timing.words_s[p[0], 0], timing.words_s[p[-1], 1]) for p in phrases(sentence, timing)
    ]
    return np.interp(times_s, np.ravel(ends_s), np.tile(model.phrase_st, len(ends_s)))
