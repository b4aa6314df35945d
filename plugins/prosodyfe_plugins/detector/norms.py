"""Intrinsic duration, intensity and F0 of syllables in neutral speech, by ridge regression."""

from collections.abc import Mapping, Sequence

import numpy as np

from prosodyfe import Floats, Sentence
from prosodyfe_plugins.detector.syllable_prosody import SyllableProsody

# By trait, what it adds to a syllable's log duration, level in dB and pitch in semitones.
Norms = Mapping[str, Sequence[float]]

MIN_DURATION_S = 0.03
RIDGE = 5.0  # Set by hand: a trait's effect is halved when it has been seen this many times.
PHRASE_ENDS = frozenset(".,;:!?…—–。，、；：！？")


def phrase_ends(sentence: Sentence) -> list[bool]:
    return [not PHRASE_ENDS.isdisjoint(gap) for gap in sentence.gaps[:-1]] + [True]


def _traits(prosody: SyllableProsody) -> list[list[str]]:
    sentence = prosody.sentence
    rows: list[list[str]] = []
    for word, ends in zip(sentence.words, phrase_ends(sentence), strict=True):
        count = len(word.syllables)
        ends = ends or prosody.pause_s[len(rows) + count - 1] > 0.15
        for index, syllable in enumerate(word.syllables):
            if syllable.tone is None:
                traits = [*syllable.phones, f"stress {syllable.stress} {word.is_content}"]
                traits.append(f"of {min(count, 4)}")
                if index == count - 1:
                    traits.append("last")
            else:  # Syllables with tones are of much the same length, whatever their sounds.
                traits = [f"{phone} toned" for phone in syllable.phones]
                traits.append(f"tone {sentence.lang} {syllable.tone}")
            if ends and count - index < 3:  # Phrase-final lengthening.
                traits.append(f"{count - index} from the end")
            rows.append(traits)
    return rows


def observed(prosody: SyllableProsody) -> Floats:
    log_duration = np.log(np.maximum(prosody.duration_s, MIN_DURATION_S))
    return np.column_stack([log_duration, prosody.level_db, prosody.pitch_st.mean(axis=1)])


def expected(prosody: SyllableProsody, norms: Norms) -> Floats:
    """Of shape (syllables, 3), up to a constant in each column."""
    rows = _traits(prosody)
    effects = np.array([norms.get(trait, (0.0, 0.0, 0.0)) for row in rows for trait in row])
    return np.add.reduceat(effects, np.cumsum([0, *map(len, rows[:-1])]))


def knows_tones(sentence: Sentence, norms: Norms) -> bool:
    return all(f"tone {sentence.lang} {s.tone}" in norms for s in sentence.syllables if s.tone)


def fit(prosodies: Sequence[SyllableProsody], start: Norms) -> Norms:
    """Ridge regression within sentences, so that speakers' rates and levels cancel."""
    rows = [_traits(prosody) for prosody in prosodies]
    names = sorted({*start, *(trait for sentence in rows for row in sentence for trait in row)})
    column = {name: index for index, name in enumerate(names)}
    gram = RIDGE * np.eye(len(names))
    moment = RIDGE * np.array([start.get(name, (0.0, 0.0, 0.0)) for name in names])
    for prosody, sentence in zip(prosodies, rows, strict=True):
        used = sorted({column[trait] for row in sentence for trait in row})
        design = np.array([[row.count(names[at]) for at in used] for row in sentence], dtype=float)
        design -= design.mean(axis=0)
        gram[np.ix_(used, used)] += design.T @ design
        moment[used] += design.T @ observed(prosody)
    effects = np.linalg.solve(gram, moment)
    # Only a tone's pitch is discounted: any other is the intonation that we are listening to.
    effects[:, 2] *= [name.startswith("tone ") for name in names]
    return dict(zip(names, effects.round(4).tolist(), strict=True))
