"""Made-up speakers saying made-up sentences, as pitch contours from our Stem-ML.

They add to the little real speech that the bundled tone models may be trained on, and stand in
for focus-labelled recordings. Every number here is chosen, after textbook descriptions.
"""

import numpy as np

from benchmarks.chinese_data import silent, toned
from prosodyfe import (
    FRAME_S,
    STRONG,
    Example,
    FocusStyle,
    Language,
    frame_count,
    frame_times_s,
    st_to_hz,
)
from prosodyfe_plugins.stemml.solve import STEP_S, Tag, solve
from prosodyfe_plugins.tones.common import SONORANTS

# Each tone's share of running speech, and its shapes, in semitones about the speaker's middle.
# A speaker blends the first two shapes. A third is the form that may end a phrase.
TONES = {
    "cmn": {
        1: (0.22, [(3, 3.5, 3.5, 3.5, 3.5), (2.5, 2.5, 2.5, 2.5, 2.7)]),
        2: (0.24, [(-0.5, -2.5, -2.5, 0, 3.5), (-0.5, -2.5, -3, -2, 0.5), (-1, -3, -2.5, 0, 3)]),
        3: (0.15, [(-1, -3.5, -5.5, -6.5, -5.5), (0.5, -2, -4, -5.5, -6), (-2, -5.5, -7, -5, -1)]),
        4: (0.32, [(4, 4.5, 2.5, -0.5, -3), (4, 3, 1, -1.5, -3), (4.5, 4, 1, -3.5, -7)]),
        5: (0.07, [(0, -1, -1.5, -2, -2.5), (0, -1, -2, -3, -3.5)]),
    },
    "yue": {
        1: (0.24, [(3.5, 4, 4, 4, 4), (4, 4.5, 4.5, 4, 3)]),
        2: (0.17, [(-2, -2.5, -1.5, 1, 4), (-2, -3, -2.5, 0, 2.5)]),
        3: (0.18, [(0.5, 0, 0, 0, -0.5), (1, 0.5, 0, -0.5, -0.5)]),
        4: (0.14, [(-2.5, -4, -5, -6, -6.5), (-3, -4, -4.5, -5, -5)]),
        5: (0.10, [(-2, -2.5, -2, -1, 0.5), (-1.5, -2.5, -2.5, -1.5, -0.5)]),
        6: (0.17, [(-1, -1.5, -2, -2, -2.5), (-1, -1.5, -1.5, -2, -2)]),
    },
}
# The same tones in Chao's five levels, with the variants that textbooks give.
CHAO = {
    "cmn": ("55", "35", "21 211 214", "51", "33 22 32 11"),
    "yue": ("55", "35 25", "33", "21 11", "13 23", "22"),
}
# How people's focus is described, which is stronger than what we dare to add to a recording.
FOCUS = {
    "cmn": FocusStyle(raise_st=1, expansion=1.5, length=1.35, post_range=0.55, post_shift_st=-3),
    "yue": FocusStyle(raise_st=0.5, expansion=1.1, length=1.5, post_range=1, post_shift_st=0),
}
PARTICLES = (
    ("de",) * 10 + ("le",) * 4 + ("zhe", "men", "zi", "ge", "me", "ma", "ne", "ba", "a", "la")
)


def simulate(
    language: Language, count: int, seed: int, focus: float = 0.3, recited: float = 0.0
) -> list[Example]:
    """`focus` is the share of sentences that have a focus.

    `recited` is the share said as a drill or a formant synthesiser would: each tone in full.
    """
    rng = np.random.default_rng(seed)
    return [_sentence(language, rng, *(rng.random(2) < (focus, recited))) for _ in range(count)]


def _tones(code: str, count: int, rng: np.random.Generator) -> np.ndarray:
    shares = [share for share, _ in TONES[code].values()]
    tones = rng.choice(list(TONES[code]), count, p=shares)
    if code == "cmn":
        tones[:-1][(tones[:-1] == 3) & (tones[1:] == 3)] = 2
        tones[0] = min(tones[0], 4)
    return tones


def _syllables(language: Language, tones: np.ndarray, rng: np.random.Generator) -> list[str]:
    """At random, so that they tell only whether a tone may be neutral or checked."""
    inventory = language.syllable_inventory

    def draw(tone: int) -> str:
        if language.code == "cmn" and rng.random() < (0.8 if tone == 5 else 0.03):
            return PARTICLES[rng.integers(len(PARTICLES))]
        text = inventory[rng.integers(len(inventory))].text
        return draw(tone) if text[-1] in "ptk" and tone not in (1, 3, 6) else text

    return list(map(draw, tones))


def _sentence(
    language: Language, rng: np.random.Generator, focused: bool, recited: bool
) -> Example:
    code, style = language.code, FOCUS[language.code]
    sizes = rng.choice([1, 2, 3], rng.integers(1, 13), p=[0.35, 0.55, 0.1])
    words, count = np.repeat(np.arange(len(sizes)), sizes), sizes.sum()
    tones = _tones(code, count, rng)
    neutral = (tones == 5) & (code == "cmn")
    final = (np.diff(words, append=-1) != 0) & (rng.random(count) < 0.2)
    final[-1] = True
    focus = rng.integers(len(sizes)) if focused else len(sizes)
    on, after = words == focus, words > focus

    lengths_s = rng.uniform(0.17, 0.3) * rng.lognormal(0, 0.2, count) * np.where(neutral, 0.7, 1)
    lengths_s *= np.where(final, rng.uniform(1.1, 1.6), 1) * np.where(on, style.length, 1)
    pauses_s = final * rng.exponential(0.15, count) * (rng.random(count) < 0.6)
    ends_s = 0.1 + np.cumsum(lengths_s + pauses_s) - pauses_s
    starts_s = ends_s - lengths_s
    bases = _syllables(language, tones, rng)
    voiceless = np.array([language.phones[base][0] not in SONORANTS for base in bases])
    onsets_s = starts_s + voiceless * lengths_s * rng.uniform(0.1, 0.55, count)

    strengths = rng.lognormal(0, 0.35, len(sizes))[words] * rng.lognormal(0, 0.25, count)
    strengths *= np.where(neutral, 0.45, 1) * np.where(on, 1.5, 1)
    shapes_st = _shapes_st(code, tones, final, rng) * np.minimum(strengths, 1.5)[:, None] ** 0.35
    shapes_st *= np.where(on, style.expansion, np.where(after, style.post_range, 1))[:, None]
    register_st = _register_st(code, tones, words, final, rng)
    register_st += on * style.raise_st + after * style.post_shift_st
    late, strength = rng.uniform(-0.05, 0.25), rng.uniform(2, 6)
    tags = [
        Tag(
            (starts_s[i] + onsets_s[i]) / 2 + late * lengths_s[i],
            ends_s[i] + late * lengths_s[i] * (not final[i]),
            shapes_st[i] + register_st[i],
            strength * strengths[i],
            0.5,
        )
        for i in range(count)
    ]
    if recited:
        shapes_st = _recited_st(code, tones, rng)
        tags = [Tag(*row, 30.0) for row in zip(onsets_s, ends_s, shapes_st, strict=True)]
    times_s = frame_times_s(frame_count(ends_s[-1] + 0.1))
    steps = int(times_s[-1] / STEP_S) + 2
    curve_st = solve(tags, steps, smooth_s=rng.uniform(0.02, 0.06), adroop_hz=1.0)
    pitch_st = np.interp(times_s, np.arange(steps) * STEP_S, curve_st)
    f0_hz = _as_tracked(pitch_st, onsets_s, ends_s, voiceless & (not recited), rng)
    # Some corpora join pitch across consonants, and do not say where rhymes start.
    if held := rng.random() < 0.15 and f0_hz.any():
        f0_hz = np.interp(times_s, times_s[f0_hz > 0], f0_hz[f0_hz > 0])

    # An aligner is never exact.
    edges_s = np.column_stack([starts_s, ends_s]) + rng.normal(0, 0.012)
    slips_s = rng.normal(0, rng.uniform(0.008, 0.03), count + 1)
    edges_s += np.column_stack([slips_s[:-1], slips_s[1:]])
    edges_s = np.maximum.accumulate(edges_s.clip(0).ravel()).reshape(-1, 2)
    rhymes_s = onsets_s + rng.normal(0.01, 0.018, count)
    readings = [f"{base}{tone}" for base, tone in zip(bases, tones, strict=True)]
    grouped = [[readings[i] for i in np.flatnonzero(words == w)] for w in range(len(sizes))]
    sentence, timing = toned(language, grouped, edges_s, None if held else rhymes_s)
    marks = [STRONG * (w == focus) for w in range(len(sizes))]
    return silent(sentence.with_words(focus=marks), timing, f0_hz)


def _shapes_st(
    code: str, tones: np.ndarray, final: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    own = {}
    for tone, (_, shapes) in TONES[code].items():
        blend, quirk = rng.uniform(-0.2, 1.2), rng.normal(0, 0.35, 5)
        usual = blend * np.array(shapes[0]) + (1 - blend) * np.array(shapes[1])
        own[tone] = usual + quirk, np.array(shapes[-1] if len(shapes) > 2 else usual) + quirk
    full = final * rng.random(len(tones))
    shapes_st = np.array(
        [f * own[t][1] + (1 - f) * own[t][0] for t, f in zip(tones, full, strict=True)]
    )
    if code == "cmn":
        before, after = np.append(0, tones[:-1]), np.append(tones[1:], 0)
        shapes_st[(tones == 5) & (before == 3)] += (0, 2, 3.5, 4.5, 4.5)
        shapes_st[(tones == 5) & (before == 4)] -= 2
        shapes_st[(tones != 3) & (after == 3)] += 0.8  # Anticipatory raising.
    slopes = np.linspace(-1, 1, 5) * rng.normal(0, 0.5, (len(tones), 1))
    return (shapes_st + slopes) * rng.lognormal(-0.2, 0.35)


def _recited_st(code: str, tones: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    step_st, shapes_st = rng.uniform(0.7, 2.0), []
    for tone in tones:
        levels = np.array(list(rng.choice(CHAO[code][tone - 1].split())), dtype=float)
        points = np.interp(np.linspace(0, len(levels) - 1, 5), range(len(levels)), levels)
        points[0] -= rng.exponential(0.3)  # The voice takes a moment to get there.
        shapes_st.append((points - 3 + rng.normal(0, 0.12)) * step_st)
    return shapes_st


def _register_st(
    code: str, tones: np.ndarray, words: np.ndarray, final: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Declination and downstep, partly reset at each phrase, and each word's own height."""
    lowering = np.isin(tones, (3, 4)) * 0.5 if code == "cmn" else (tones == 4) * 0.3
    steps_st = (lowering + rng.uniform(0, 0.4)) * rng.uniform(0.1, 1.5)
    register_st, level = np.zeros(len(tones)), 0.0
    for i in range(len(tones)):
        register_st[i] = level
        level = (level - steps_st[i]) * (rng.uniform(0, 0.7) if final[i] else 0.95)
    wander = rng.uniform(0.3, 1.4) * (1 if code == "cmn" else 0.7)
    register_st[words == words[-1]] -= rng.uniform(0, 2 * wander)
    return register_st - register_st.mean() + rng.normal(0, wander, words[-1] + 1)[words]


def _as_tracked(
    pitch_st: np.ndarray,
    onsets_s: np.ndarray,
    ends_s: np.ndarray,
    voiceless: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Add what consonants, creak and a pitch tracker do to a contour."""
    times_s = frame_times_s(len(pitch_st))
    syllable = np.maximum(np.searchsorted(onsets_s, times_s, side="right") - 1, 0)
    since_s = times_s - onsets_s[syllable]
    early_s = np.append(voiceless[1:], True) * rng.uniform(0, 0.03, len(ends_s))
    voiced = (since_s >= 0) & (times_s < (ends_s - early_s)[syllable])
    bumps_st = voiceless * rng.normal(1, 1, len(ends_s)) * rng.uniform(0, 2)
    knots = len(times_s) // round(0.04 / FRAME_S) + 2
    jitter_st = np.interp(
        times_s, np.linspace(0, times_s[-1], knots), rng.normal(0, rng.uniform(0.1, 0.3), knots)
    )
    floor_st = rng.uniform(-11, -3.5)
    creak = pitch_st < floor_st
    pitch_st = np.where(creak, floor_st + 0.4 * (pitch_st - floor_st), pitch_st)
    pitch_st += jitter_st + bumps_st[syllable] * np.exp(-np.abs(since_s) / 0.025)
    fate = rng.random(len(ends_s))[syllable]
    pitch_st -= creak * (fate < 0.2) * rng.uniform(3, 12)
    pitch_st += creak * (abs(fate - 0.25) < 0.05) * rng.uniform(4, 12)
    pitch_st += (fate > 0.99) * (since_s > rng.uniform(0, 0.15)) * rng.choice([-12, 12])
    voiced &= ~(creak & (fate > 0.6))
    return st_to_hz(pitch_st, 200) * voiced
