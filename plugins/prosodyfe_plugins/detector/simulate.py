"""Stressed readings made from plain ones, since no openly licensed speech has its focus labelled.

The changes are those that the literature reports for narrow focus: the word is higher, longer and
louder, and what follows it is lower, flatter and quieter. Speakers differ in which of these they
use, so each is drawn from a wide range (chosen) and is sometimes left out.
"""

from dataclasses import replace

import numpy as np

from prosodyfe import Floats
from prosodyfe_plugins.detector import norms
from prosodyfe_plugins.detector.reading import POINTS, Reading

FUNCTION_WORD_WEIGHT = {"PRON": 0.6, "AUX": 0.3, "PART": 0.2}  # Against 1 for a content word.
OTHER_WORD_WEIGHT = 0.12
QUESTION_SHARE = 0.2
JITTER = np.array([[0.6], [1.2], [0.1]])  # In semitones, decibels and log duration.


def excerpt(reading: Reading, rng: np.random.Generator) -> Reading:
    """A run of whole phrases, mostly as short as speech's, in a livelier or duller voice."""
    sentence, bounds = reading.sentence, np.append(reading.starts, len(reading.level_db))
    breaks = (reading.pause_s[bounds[1:] - 1] > 0.12) | norms.phrase_ends(sentence)
    edges = np.append(0, np.flatnonzero(breaks) + 1)
    stop = rng.choice(edges[1:]) if rng.random() < 0.6 else edges[-1]
    wanted = rng.lognormal(np.log(9), 0.7)
    first = min(edges[edges < stop], key=lambda edge: abs(np.log((stop - edge) / wanted)))
    rows, words = slice(bounds[first], bounds[stop]), sentence.words[first:stop]
    pitch_st = reading.pitch_st[rows] * rng.uniform(0.7, 1.6)
    # A lively speaker starts high and comes down, which stresses nothing.
    fading = np.exp(-np.arange(pitch_st.size) / (POINTS * rng.uniform(1.5, 6)))
    pitch_st += (rng.random() < 0.4) * rng.uniform(0, 8) * fading.reshape(-1, POINTS)
    # Every copy differs a little in every syllable, or a model would learn the readings by heart.
    jitter = rng.normal(size=(3, len(pitch_st))) * JITTER
    return Reading(
        replace(sentence, words=words, text=sentence.text[: words[-1].end]),
        pitch_st + jitter[0, :, None],
        reading.level_db[rows] + jitter[1],
        reading.duration_s[rows] * rng.uniform(0.8, 1.2) * np.exp(jitter[2]),
        np.append(reading.pause_s[rows][:-1], 0.0),
    )


def _asked(reading: Reading, start: int, dip_st: float, rng: np.random.Generator) -> Reading:
    """As a yes/no question, whose pitch climbs from syllable `start` and stays up."""
    pitch_st = reading.pitch_st.copy()
    tail_st = pitch_st[start:].ravel()
    low_st = min(tail_st[0], np.median(pitch_st) + rng.uniform(-2, 2)) - dip_st
    knee = min(rng.uniform(1, 2.5) * POINTS, len(tail_st) - 1.5)
    top_st = low_st + dip_st + rng.uniform(3, 10)
    foot = rng.uniform(0.2, 0.7) * min(knee, POINTS)
    line_st = [low_st, low_st + rng.uniform(0.4, 1) * (top_st - low_st), top_st]
    tail_st[:] = np.interp(np.arange(len(tail_st)), [foot, knee, len(tail_st) - 1], line_st) + (
        0.2 * (tail_st - tail_st.mean())
    )
    sentence = replace(reading.sentence, type="yes_no_question")
    return replace(reading, sentence=sentence, pitch_st=pitch_st)


def plain(reading: Reading, rng: np.random.Generator) -> Reading:
    """Unchanged, but for the questions that books have too few of."""
    toned = reading.sentence.words[-1].syllables[0].tone is not None
    if toned or rng.random() > QUESTION_SHARE:
        return reading
    return _asked(reading, reading.stressed[-1], 0.0, rng)


def stressed(reading: Reading, table: norms.Norms, rng: np.random.Generator) -> tuple[Reading, int]:
    """The reading with one word stressed, and that word's index."""
    words = reading.sentence.words
    weights = np.array(
        [w.is_content or FUNCTION_WORD_WEIGHT.get(w.pos, OTHER_WORD_WEIGHT) for w in words], float
    )
    index = int(rng.choice(len(words), p=weights / weights.sum()))
    word, first, main = words[index], reading.starts[index], reading.stressed[index]
    stop, toned = first + len(word.syllables), word.syllables[0].tone is not None
    # How much this speaker uses pitch, length, loudness, and the weakening of the other words.
    high, long, loud, weak = rng.uniform(0.15, 1, 4) * (rng.random(4) > (0.08, 0.15, 0.2, 0.12))
    if high + long < 0.6:
        high, long = (0.6, long) if rng.random() < 0.6 else (high, 0.6)
    place = np.arange(len(reading.level_db))
    # What follows is weakened up to the end of the phrase, and often to the end of the sentence.
    pauses = np.flatnonzero((reading.pause_s > 0.15) & (place >= stop))
    reach = pauses[0] + 1 if len(pauses) and rng.random() < 0.5 else len(place)
    after, before = (place >= stop) & (place < reach), place < first
    share = ((place >= first) & (place < stop)) * (1.0 if toned else rng.uniform(0.3, 0.9))
    share[main] = 1.0

    # A stressed word is first restored to its full form, however it was swallowed.
    excess = norms.observed(reading) - norms.expected(reading, table)
    lacking = np.maximum(np.median(excess, axis=0) - excess[main], 0)
    longer = lacking[0] * rng.uniform(0.5, 1) + 0.55 * long + 0.3 * (not word.is_content)
    duration_s = reading.duration_s * np.exp(share * longer - (share == 0) * 0.1 * weak)
    level_db = reading.level_db + share * (lacking[1] * rng.uniform(0.5, 1) + 6 * loud)
    level_db -= weak * (after * rng.uniform(1, 9) + before * rng.uniform(0, 2))
    pause_s = reading.pause_s.copy()
    for row in (first - 1, stop - 1):
        pause_s[row] += (0 <= row < place[-1] and rng.random() < 0.12) * rng.uniform(0.03, 0.25)

    pitch_st, middle_st = reading.pitch_st.copy(), float(np.median(reading.pitch_st))
    floor_st = middle_st if toned else float(np.percentile(pitch_st, 20))
    pitch_st[before] -= weak * rng.uniform(0, 0.6) * (pitch_st[before] - middle_st)
    narrowing = (0.6 * weak if toned else weak**0.5) * rng.uniform(0.7, 1)
    pitch_st[after] -= narrowing * (pitch_st[after] - floor_st) + weak * rng.uniform(0, 2)
    question = not toned and rng.random() < QUESTION_SHARE
    # A question's rise starts from a low accent on the word, or comes apart from it at the end.
    low = question and (index == len(words) - 1 or rng.random() < 0.65)
    if toned:
        own_st = pitch_st[first:stop] - middle_st
        pitch_st[first:stop] += high * (np.where(own_st > 0, 0.7, 0.3) * own_st + 3)
    elif not low:
        peak_st = max(pitch_st[main].max() + 3 * high, middle_st + 1 + rng.uniform(6, 14) * high)
        _accent(pitch_st, main, stop, min(peak_st, middle_st + 16), floor_st, rng)
    result = Reading(reading.sentence, pitch_st, level_db, duration_s, pause_s)
    if question:
        start, dip_st = (main, rng.uniform(0, 7) * high) if low else (reading.stressed[-1], 0.0)
        result = _asked(result, start, dip_st, rng)
    return result, index


def _accent(
    pitch_st: Floats,
    main: int,
    stop: int,
    peak_st: float,
    floor_st: float,
    rng: np.random.Generator,
) -> None:
    """Draw a rise into syllable `main`, and a fall to join the words from syllable `stop` on."""
    curve_st, start = pitch_st.ravel(), main * POINTS
    last = stop == len(pitch_st)
    peak = start + rng.uniform(
        0.5, 2.5 if last and stop == main + 1 else 7.5 if stop > main + 1 else 5
    )
    end = peak + rng.uniform(2, 4 if last else 8)
    onset_st = min(curve_st[max(start - 2, 0)], peak_st - 1)
    onset_st += rng.uniform(-0.2, 0.8) * (peak_st - onset_st)
    low_st = (floor_st if last else min(pitch_st[stop].mean(), peak_st - 1)) - rng.uniform(0, 3)
    span = np.arange(start, min(max(int(end) + 1, stop * POINTS), len(curve_st)))
    drawn_st = np.interp(span, [start, peak, end], [onset_st, peak_st, low_st])
    curve_st[span] = drawn_st + 0.2 * (curve_st[span] - curve_st[span].mean())
