"""Word features after Table 4 of Hovy et al. (2013), with intensity and a wider context.

Every acoustic feature is relative to the sentence, so none depends on the voice or the recording.
The paper's F0 "in context" is that of the other words here, and not of the previous sentence.
"""

import numpy as np

from prosodyfe import Floats, Sentence
from prosodyfe_plugins.detector import norms
from prosodyfe_plugins.detector.syllable_prosody import SyllableProsody

CLASSES = (("NOUN", "PROPN"), ("VERB",), ("ADJ", "ADV", "NUM"), ("PRON", "AUX"))
LEXICAL = 15  # The first columns, which come from the text alone.
TONED = LEXICAL - 1
COLUMNS = 59
CONTEXT_WORDS = (
    8  # The words on each side that a word is compared with. Set by hand: about a phrase.
)


def features(prosody: SyllableProsody, table: norms.Norms) -> Floats:
    """Of shape (words, COLUMNS), each of about unit size."""
    starts, stressed = prosody.starts, prosody.stressed
    count = np.diff(starts, append=len(prosody.level_db))
    expected = norms.expected(prosody, table)
    excess = norms.observed(prosody) - expected
    excess -= np.median(excess, axis=0)
    points_st = prosody.pitch_st - expected[:, 2:]
    points_st = points_st - np.median(points_st)
    level_db = np.maximum(excess[:, 1], -25)

    def word_max(values: Floats) -> Floats:
        return np.maximum.reduceat(values, starts)

    def word_mean(values: Floats) -> Floats:
        return np.add.reduceat(values, starts) / count

    # An accent's peak is on the stressed syllable or just after it.
    accent_st = points_st[stressed, 1:].max(axis=1)
    peak_st, mean_st = word_max(points_st[:, 1:].max(axis=1)), word_mean(points_st.mean(axis=1))
    padded_st = np.pad(points_st, ((1, 2), (0, 0)), mode="edge")
    before_st = np.minimum(padded_st[stressed, 2:].mean(axis=1), points_st[stressed, 0])
    next_st, later_st = (padded_st[stressed + step, 2:].mean(axis=1) for step in (2, 3))
    # Tilt (Taylor 2000): the accent's amplitude, and how far it is a rise and not a fall.
    rise_st, fall_st = (np.maximum(accent_st - low_st, 0) for low_st in (before_st, next_st))
    tilt = (rise_st - fall_st) / (rise_st + fall_st + 0.5)
    pitch = [rise_st + fall_st, rise_st, fall_st, accent_st - later_st, accent_st, peak_st, mean_st]
    pitch += [points_st[stressed, 0], points_st[stressed, -1], points_st[starts + count - 1, -1]]
    pitch += [*_contrasts(accent_st, peak_st), *_contrasts(mean_st, mean_st)[2:4]]
    pitch += [*_contrasts(rise_st, rise_st)[4:], np.full(len(starts), 2 * points_st.std())]

    raw_db = np.maximum(word_max(prosody.level_db) - prosody.level_db.max(), -30)
    level = [level_db[stressed], raw_db, *_contrasts(word_max(level_db), word_max(level_db))]
    level += _contrasts(raw_db, raw_db)[4:]

    longer = np.clip(word_mean(excess[:, 0]), -1, 1.2)
    # A short word is easily mistimed, so its length is also counted in seconds.
    usual_s = np.exp(expected[:, 0] + np.median(norms.observed(prosody)[:, 0] - expected[:, 0]))
    added_s = np.clip(np.add.reduceat(prosody.duration_s - usual_s, starts), -0.3, 0.5)
    length = [np.log(word_mean(prosody.duration_s) * count + 0.03) / 2 + 0.6, longer, 3 * added_s]
    length += [np.clip(excess[stressed, 0], -1, 1.2), *_contrasts(3 * added_s, 3 * added_s)]
    pause = np.minimum(prosody.pause_s[starts + count - 1], 0.3) / 0.3
    return np.column_stack(
        [
            _lexical(prosody.sentence),
            *(tilt, pause, np.append(0, pause[:-1])),
            # Squashed, so that a voice wilder than any in training is still understood.
            *np.arcsinh(np.array(pitch) / 3),
            *np.arcsinh(np.array(level) / 6),
            *np.arcsinh(np.array(length) * 2.5),
        ]
    ).astype(np.float32)


def _contrasts(own: Floats, others: Floats) -> list[Floats]:
    """Each value less those before it and after it: the nearest, the mean and the highest.

    A word with none on one side is compared with the sentence's median.
    """
    index = (
        np.arange(len(own))[:, None] + np.outer([-1, 1], np.arange(1, CONTEXT_WORDS + 1))[:, None]
    )
    inside = (index >= 0) & (index < len(own))
    around = np.where(inside, others[index % len(own)], np.median(others))
    inside[:, :, 0] = True
    means = (around * inside).sum(axis=2) / inside.sum(axis=2)
    return [*(own - around[:, :, 0]), *(own - means), *(own - np.where(inside, around, -99).max(2))]


def _lexical(sentence: Sentence) -> Floats:
    words = sentence.words
    content = np.array([word.is_content for word in words])
    left, content_left = np.arange(len(words)), np.cumsum(content) - content
    counts = [left, left[::-1], content_left, content.sum() - content_left - content]
    ends = norms.phrase_ends(sentence)
    return np.column_stack(
        [
            content,
            *([word.pos in group for word in words] for group in CLASSES),
            *(1 / (1 + np.array(counts))),
            [min(len(word.syllables), 4) / 2 for word in words],
            ends,
            [True, *ends[:-1]],
            np.full(len(words), np.log(len(words) / 8)),
            np.full(len(words), sentence.type == "yes_no_question"),
            [word.syllables[0].tone is not None for word in words],
        ]
    )
