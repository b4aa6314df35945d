"""What to render, given what the voice did. With no evidence of a fault, that is what it did."""

import numpy as np

from prosodyfe import Context, Floats, Sentence
from prosodyfe_plugins.f0stats.features import HEADINGS
from prosodyfe_plugins.f0stats.model import Reader
from prosodyfe_plugins.f0stats.voices import OFFSET, PRIOR_SENTENCES, as_rows, same_voice

# All chosen.
LEAST_STEPS = 3
LIVELIEST = 1.2  # A person's steps may be this many times what their liveliness explains.
DULLEST = 0.6  # No voice is held to less than this share of the usual step.
RAMP = 0.25  # Past that bound the correction comes in over this much, in log ratio.
TURNS = 1.2
RECENT = 24  # The sentences that set the voice's centre, which may drift.
CHARACTER_REACH = 1.5  # In standard deviations.
SECOND_SENTENCE = 0.4  # What is left of the reset in a paragraph's second sentence.
MIN_EXCESS = 0.3  # With less, a recording may be a person's. Chosen on nine audiobook readers.


def change(reader: Reader, sentence: Sentence, heard: Floats, context: Context) -> Floats:
    """What to add to the statistics that were heard."""
    narration = [p for p in context.pitched if not p.quoted and p.opens not in HEADINGS]
    stats = np.vstack([as_rows([p.heard for p in narration]), heard])
    heights_st = stats @ reader.height
    own = np.flatnonzero(same_voice(heights_st)[:-1])
    if not len(own):
        return np.zeros(len(OFFSET))
    excess = _excess(np.column_stack([heights_st[own], stats[own, 1]]), reader.steps_st)
    if excess < MIN_EXCESS and not context.isolated:
        return np.zeros(len(OFFSET))
    distance_st = heights_st[-1] - heights_st[own[-RECENT:]].mean()
    trust, result = reader.trust(sentence), np.zeros(len(OFFSET))
    if sentence.quoted:
        # A character is moved no further than the narrator's sentences are, and so stays apart.
        reach_st = CHARACTER_REACH * heights_st[own].std()
        distance_st = np.clip(distance_st, -reach_st, reach_st)
        # An engine is not told of quotation marks.
        result += context.isolated * trust * reader.quotation
    # An engine makes no reset at a paragraph. A recording gets back what the pull takes from one.
    lacking = 1.0 if context.isolated else excess
    reset = _share_of_reset(sentence, context) * trust * lacking * reader.reset
    return result - OFFSET * excess * distance_st + reset


def _share_of_reset(sentence: Sentence, context: Context) -> float:
    if sentence.opens == "paragraph":
        return 1.0
    # The very first sentence was not raised, so the one after it is not either.
    second = len(context.pitched) > 1 and context.pitched[-1].opens == "paragraph"
    return SECOND_SENTENCE * (second and sentence.opens not in HEADINGS)


def _excess(values_st: Floats, usual_st: Floats) -> float:
    """The share of a sentence's distance from the centre that its speaker did not put there.

    `values_st` are heights and ranges. A lively reader varies both, and an offset only the first.
    """
    # The largest step may be a change of speaker or of session.
    steps_st = np.sort(np.abs(np.diff(values_st, axis=0)), axis=0)[:-1]
    count = len(steps_st)
    if count < LEAST_STEPS:
        return 0.0
    # Two voices that take turns make large steps, but not from each sentence to the next but one.
    turns_st = TURNS * np.abs(values_st[2:] - values_st[:-2]).mean(axis=0)
    height, liveliness = np.minimum(steps_st.mean(axis=0), turns_st) / usual_st
    liveliness = (count * liveliness + PRIOR_SENTENCES) / (count + PRIOR_SENTENCES)
    ratio = max(height / max(liveliness, DULLEST), 1.0)
    doubt = 0.5 / np.sqrt(count)  # About half a standard error.
    return float(np.clip((np.log(ratio / LIVELIEST) - doubt) / RAMP, 0, 1) * (1 - 1 / ratio))
