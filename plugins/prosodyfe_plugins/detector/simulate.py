"""Data augmentation: narrow focus simulated on neutral speech.

No openly licensed speech has its focus labelled. The changes are those that the literature reports:
the word is higher, longer and louder, and post-focus compression makes what follows lower, flatter
and quieter. Speakers differ in which of these they use, so each is drawn from a wide range and is
sometimes left out. The ranges were tuned by hand on two of the four voices of EmphAssess.
"""

from dataclasses import replace

import numpy as np

from prosodyfe import Floats
from prosodyfe_plugins.detector import norms
from prosodyfe_plugins.detector.syllable_prosody import POINTS, SyllableProsody

FUNCTION_WORD_WEIGHT = {"PRON": 0.6, "AUX": 0.3, "PART": 0.2}  # Against 1 for a content word.
OTHER_WORD_WEIGHT = 0.12
QUESTION_SHARE = 0.2
JITTER = np.array([[0.6], [1.2], [0.1]])  # In semitones, decibels and log duration.


def excerpt(prosody: SyllableProsody, rng: np.random.Generator) -> SyllableProsody:
    """A run of whole phrases, mostly as short as speech's, in a livelier or duller voice."""
    sentence, bounds = prosody.sentence, np.append(prosody.starts, len(prosody.level_db))
    breaks = (prosody.pause_s[bounds[1:] - 1] > 0.12) | norms.phrase_ends(sentence)
    edges = np.append(0, np.flatnonzero(breaks) + 1)
    stop = rng.choice(edges[1:]) if rng.random() < 0.6 else edges[-1]
    wanted = rng.lognormal(np.log(9), 0.7)
    first = min(edges[edges < stop], key=lambda edge: abs(np.log((stop - edge) / wanted)))
    rows, words = slice(bounds[first], bounds[stop]), sentence.words[first:stop]
    pitch_st = prosody.pitch_st[rows] * rng.uniform(0.7, 1.6)
    # A lively speaker starts high and comes down, which is declination and not focus.
    fading = np.exp(-np.arange(pitch_st.size) / (POINTS * rng.uniform(1.5, 6)))
    pitch_st += (rng.random() < 0.4) * rng.uniform(0, 8) * fading.reshape(-1, POINTS)
    # Every copy differs a little in every syllable, or a model would memorise the sentences.
    jitter = rng.normal(size=(3, len(pitch_st))) * JITTER
    return SyllableProsody(
        replace(sentence, words=words, text=sentence.text[: words[-1].end]),
        pitch_st + jitter[0, :, None],
        prosody.level_db[rows] + jitter[1],
        prosody.duration_s[rows] * rng.uniform(0.8, 1.2) * np.exp(jitter[2]),
        np.append(prosody.pause_s[rows][:-1], 0.0),
    )


def _as_question(
    prosody: SyllableProsody, start: int, dip_st: float, rng: np.random.Generator
) -> SyllableProsody:
    """As a yes/no question, whose pitch climbs from syllable `start` and stays up."""
    pitch_st = prosody.pitch_st.copy()
    tail_st = pitch_st[start:].ravel()
    low_st = min(tail_st[0], np.median(pitch_st) + rng.uniform(-2, 2)) - dip_st
    knee = min(rng.uniform(1, 2.5) * POINTS, len(tail_st) - 1.5)
    top_st = low_st + dip_st + rng.uniform(3, 10)
    foot = rng.uniform(0.2, 0.7) * min(knee, POINTS)
    line_st = [low_st, low_st + rng.uniform(0.4, 1) * (top_st - low_st), top_st]
    tail_st[:] = np.interp(np.arange(len(tail_st)), [foot, knee, len(tail_st) - 1], line_st) + (
        0.2 * (tail_st - tail_st.mean())
    )
    sentence = replace(prosody.sentence, type="yes_no_question")
    return replace(prosody, sentence=sentence, pitch_st=pitch_st)


def plain(prosody: SyllableProsody, rng: np.random.Generator) -> SyllableProsody:
    """Unchanged, but for the questions that books have too few of."""
    toned = prosody.sentence.words[-1].syllables[0].tone is not None
    if toned or rng.random() > QUESTION_SHARE:
        return prosody
    return _as_question(prosody, prosody.stressed[-1], 0.0, rng)


def focused(
    prosody: SyllableProsody, table: norms.Norms, rng: np.random.Generator
) -> tuple[SyllableProsody, int]:
    """The sentence with one word in focus, and that word's index."""
    words = prosody.sentence.words
    weights = np.array(
        [1.0 if w.is_content else FUNCTION_WORD_WEIGHT.get(w.pos, OTHER_WORD_WEIGHT) for w in words]
    )
    index = int(rng.choice(len(words), p=weights / weights.sum()))
    word, first, main = words[index], prosody.starts[index], prosody.stressed[index]
    stop, toned = first + len(word.syllables), word.syllables[0].tone is not None
    # How much this speaker uses pitch, length, loudness, and the weakening of the other words.
    high, long, loud, weak = rng.uniform(0.15, 1, 4) * (rng.random(4) > (0.08, 0.15, 0.2, 0.12))
    if high + long < 0.6:
        high, long = (0.6, long) if rng.random() < 0.6 else (high, 0.6)
    place = np.arange(len(prosody.level_db))
    # What follows is weakened up to the end of the phrase, and often to the end of the sentence.
    pauses = np.flatnonzero((prosody.pause_s > 0.15) & (place >= stop))
    reach = pauses[0] + 1 if len(pauses) and rng.random() < 0.5 else len(place)
    after, before = (place >= stop) & (place < reach), place < first
    share = ((place >= first) & (place < stop)) * (1.0 if toned else rng.uniform(0.3, 0.9))
    share[main] = 1.0

    # A focused word is first restored to its full form, however it was swallowed.
    excess = norms.observed(prosody) - norms.expected(prosody, table)
    lacking = np.maximum(np.median(excess, axis=0) - excess[main], 0)
    longer = lacking[0] * rng.uniform(0.5, 1) + 0.55 * long + 0.3 * (not word.is_content)
    duration_s = prosody.duration_s * np.exp(share * longer - (share == 0) * 0.1 * weak)
    level_db = prosody.level_db + share * (lacking[1] * rng.uniform(0.5, 1) + 6 * loud)
    level_db -= weak * (after * rng.uniform(1, 9) + before * rng.uniform(0, 2))
    pause_s = prosody.pause_s.copy()
    for row in (first - 1, stop - 1):
        pauses_here = 0 <= row < place[-1] and rng.random() < 0.12
        length_s = rng.uniform(0.03, 0.25)
        if pauses_here:
            pause_s[row] += length_s

    pitch_st, middle_st = prosody.pitch_st.copy(), float(np.median(prosody.pitch_st))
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
    result = SyllableProsody(prosody.sentence, pitch_st, level_db, duration_s, pause_s)
    if question:
        start, dip_st = (main, rng.uniform(0, 7) * high) if low else (prosody.stressed[-1], 0.0)
        result = _as_question(result, start, dip_st, rng)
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
    if stop > main + 1:  # The peak may be delayed into the word's next syllable.
        latest_peak = 7.5
    elif last:
        latest_peak = 2.5
    else:
        latest_peak = 5.0
    peak = start + rng.uniform(0.5, latest_peak)
    end = peak + rng.uniform(2, 4 if last else 8)
    onset_st = min(curve_st[max(start - 2, 0)], peak_st - 1)
    onset_st += rng.uniform(-0.2, 0.8) * (peak_st - onset_st)
    low_st = (floor_st if last else min(pitch_st[stop].mean(), peak_st - 1)) - rng.uniform(0, 3)
    span = np.arange(start, min(max(int(end) + 1, stop * POINTS), len(curve_st)))
    drawn_st = np.interp(span, [start, peak, end], [onset_st, peak_st, low_st])
    curve_st[span] = drawn_st + 0.2 * (curve_st[span] - curve_st[span].mean())
