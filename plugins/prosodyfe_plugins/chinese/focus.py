"""The focus predictor for Mandarin and Cantonese. It is made of rules; no labels exist to fit."""

from prosodyfe import MAX_GUESS, Context, Sentence, Word
from prosodyfe_plugins.chinese import cues

# All chosen.
_PROMINENCE = {"PROPN": 0.75, "NUM": 0.75, "INTJ": 0.75, "NOUN": 0.65, "ADJ": 0.65, "X": 0.65}
_PROMINENCE |= {"VERB": 0.5, "ADV": 0.5, "PRON": 0.25, "DET": 0.25}
_FUNCTION_PROMINENCE = 0.1
_GUESS_CONFIDENCE = 0.3
_GIVEN_REDUCTION = 0.3


class ChineseFocus:
    """Answers, corrections, contrasts and particles; failing those, the last new content word."""

    def predict(self, sentence: Sentence, context: Context) -> Sentence:
        markers = cues.CANTONESE if sentence.lang == "yue" else cues.MANDARIN
        text = cues.Text(sentence)
        earlier = [cues.Text(s) for s in context.sentences[-2:] if s.words]
        previous = earlier[-1] if earlier else None
        given = [any(old.mentions(word) for old in earlier) for word in sentence.words]

        found = list(cues.correction(text, markers))
        found = found or (list(cues.answer(text, previous)) if previous else [])
        found = found or (list(cues.repetition(text, markers, given, previous)) if previous else [])
        found = found or list(cues.contrast(text, previous, markers))
        if not any(cue.strength >= cues.CLEAR for cue in found):
            found += cues.particles(text, markers, given)
        found = list(cues.question(text)) + found or [_guess(sentence.words, given)]
        best = {cue.word: cue for cue in sorted(found, key=lambda cue: cue.strength)}

        rows = []
        for i, word in enumerate(sentence.words):
            prominence = _PROMINENCE.get(word.pos, _FUNCTION_PROMINENCE)
            if cue := best.get(i):
                sure = 0.95 if cue.strength > MAX_GUESS else 0.8
                rows.append((sure, cue.strength, 0.0, cue.reason))
            elif given[i] and word.is_content:
                # Cantonese keeps the pitch range of given words.
                reduction = 0.0 if sentence.lang == "yue" else _GIVEN_REDUCTION
                rows.append((prominence / 2, 0.0, reduction, "given"))
            else:
                rows.append((prominence, 0.1 * MAX_GUESS * prominence, 0.0, ""))
        names = ("prominence", "focus", "reduction", "reason")
        return sentence.with_words(**dict(zip(names, zip(*rows, strict=True), strict=True)))


def _guess(words: tuple[Word, ...], given: list[bool]) -> cues.Cue:
    def rank(i: int) -> tuple[bool, bool, bool, int]:
        return cues.can_focus(words[i]), not given[i], words[i].is_content, i

    return cues.Cue(max(range(len(words)), key=rank), MAX_GUESS * _GUESS_CONFIDENCE, "a guess")
