"""What each syllable would be like in plain reading, from its sounds and its place."""

from collections.abc import Mapping, Sequence

import numpy as np

from prosodyfe import Floats, Sentence
from prosodyfe_plugins.detector.reading import Reading

# By trait, what it adds to a syllable's log duration, level in dB and pitch in semitones.
Norms = Mapping[str, Sequence[float]]

SHORTEST_S = 0.03
RIDGE = 5.0  # Chosen: a trait's effect is halved when it has been seen this many times.
PHRASE_ENDS = frozenset(".,;:!?…—–。，、；：！？")


def phrase_ends(sentence: Sentence) -> list[bool]:
    return [not PHRASE_ENDS.isdisjoint(gap) for gap in sentence.gaps[:-1]] + [True]


def _traits(reading: Reading) -> list[list[str]]:
    sentence = reading.sentence
    rows: list[list[str]] = []
    for word, ends in zip(sentence.words, phrase_ends(sentence), strict=True):
        count = len(word.syllables)
        ends = ends or reading.pause_s[len(rows) + count - 1] > 0.15
        for index, syllable in enumerate(word.syllables):
            if syllable.tone is None:
                traits = [*syllable.phones, f"stress {syllable.stress} {word.is_content}"]
                traits += [f"of {min(count, 4)}", *["last"] * (index == count - 1)]
            else:  # Syllables with tones are of much the same length, whatever their sounds.
                traits = [f"{phone} toned" for phone in syllable.phones]
                traits.append(f"tone {sentence.lang} {syllable.tone}")
            rows.append(
                traits + [f"{count - index} from the end"] * bool(ends and count - index < 3)
            )
    return rows


def observed(reading: Reading) -> Floats:
    log_duration = np.log(np.maximum(reading.duration_s, SHORTEST_S))
    return np.column_stack([log_duration, reading.level_db, reading.pitch_st.mean(axis=1)])


def expected(reading: Reading, norms: Norms) -> Floats:
    """Of shape (syllables, 3), up to a constant in each column."""
    rows = _traits(reading)
    effects = np.array([norms.get(trait, (0.0, 0.0, 0.0)) for row in rows for trait in row])
    return np.add.reduceat(effects, np.cumsum([0, *map(len, rows[:-1])]))


def knows_tones(sentence: Sentence, norms: Norms) -> bool:
    return all(f"tone {sentence.lang} {s.tone}" in norms for s in sentence.syllables if s.tone)


def fit(readings: Sequence[Reading], start: Norms) -> Norms:
    """Ridge regression within sentences, so that speakers' rates and levels cancel."""
    rows = [_traits(reading) for reading in readings]
    names = sorted({*start, *(trait for sentence in rows for row in sentence for trait in row)})
    column = {name: index for index, name in enumerate(names)}
    gram = RIDGE * np.eye(len(names))
    moment = RIDGE * np.array([start.get(name, (0.0, 0.0, 0.0)) for name in names])
    for reading, sentence in zip(readings, rows, strict=True):
        used = sorted({column[trait] for row in sentence for trait in row})
        design = np.array([[row.count(names[at]) for at in used] for row in sentence], dtype=float)
        design -= design.mean(axis=0)
        gram[np.ix_(used, used)] += design.T @ design
        moment[used] += design.T @ observed(reading)
    effects = np.linalg.solve(gram, moment)
    # Only a tone's pitch is discounted: any other is the intonation that we are listening to.
    effects[:, 2] *= [name.startswith("tone ") for name in names]
    return dict(zip(names, effects.round(4).tolist(), strict=True))
