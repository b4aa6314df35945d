"""Decoding graphs: forced alignment with optional pauses and skips, and a syllable loop."""

from collections.abc import Sequence

from prosodyfe_plugins.sphinx.acoustic_model import AcousticModel
from prosodyfe_plugins.sphinx.viterbi import NON_EMITTING, DecodingGraph

PAUSE, GARBAGE = -2, -3  # Models and labels, besides the phones. GARBAGE matches any speech.

# Costs are negative log probabilities, tuned by hand on four TIMIT speakers and a seventh of the
# AISHELL sample.
LEAVE_COST = 80.0  # For leaving the transcript.
FORCED_COST = 10_000.0  # In its place: the text is left only if it cannot fit in the time.
PAUSE_COST = 10.0
SKIP_COST = 0.05  # For each word, so that the nearer of two like passages wins.
SYLLABLE_COST = 30.0  # The insertion penalty of the syllable loop.

Phones = Sequence[int]
Arcs = list[tuple[int, float]]


def alignment_graph(
    model: AcousticModel,
    words: Sequence[Phones],
    edge_cost: float = LEAVE_COST,
    garbage_cost: float = 0.0,
    leave_cost: float = LEAVE_COST,
) -> DecodingGraph:
    """The words in order, each HMM labelled with its phone's place in the text.

    Between any two words a path may leave the text, to skip words, match garbage or both.
    That costs `leave_cost`, or `edge_cost` at either end; garbage adds `garbage_cost`.
    """
    graph, silence, label = DecodingGraph(), model.phones["SIL"], 0
    # The last HMMs of the word before: those that expect a pause, and those that run on.
    before_pause, before_word = [0], [0]
    skip_node = graph.add(NON_EMITTING, [(0, edge_cost)])
    for index, phones in enumerate([*words, ()]):
        between_words = index > 0 and len(phones) > 0
        pause = graph.add(PAUSE, _arcs(before_pause, PAUSE_COST if between_words else 0.0), PAUSE)
        skip_node = graph.add(
            NON_EMITTING, [(skip_node, SKIP_COST), *_arcs([*before_pause, pause], leave_cost)]
        )
        graph.arcs[skip_node].append(
            (graph.add(GARBAGE, [(skip_node, garbage_cost)], GARBAGE), 0.0)
        )
        if not phones:
            break
        before = words[index - 1][-1] if index else silence
        after = words[index + 1][0] if index + 1 < len(words) else silence
        entries = [(silence, _arcs([pause, skip_node])), (before, _arcs(before_word))]
        for at, phone in enumerate(phones):
            last = at == len(phones) - 1
            units = [
                [
                    graph.add(model.triphone(phone, left, right, at == 0, last), arcs, label)
                    for left, arcs in entries
                ]
                for right in ((silence, after) if last else (phones[at + 1],))
            ]
            entries, label = [(phone, _arcs(units[0]))], label + 1
        before_pause, before_word = units
    graph.add(NON_EMITTING, [*_arcs([*before_pause, pause]), (skip_node, edge_cost - leave_cost)])
    return graph


def syllable_loop_graph(model: AcousticModel, syllables: Sequence[Phones]) -> DecodingGraph:
    """Any syllables in any order, each HMM labelled with its phone's place in the list."""
    graph, label = DecodingGraph(), 0
    between = graph.add(NON_EMITTING, [(0, 0.0)])
    graph.arcs[between].append((graph.add(PAUSE, [(between, PAUSE_COST)], PAUSE), 0.0))
    for phones in syllables:
        arcs = [(between, SYLLABLE_COST)]
        for at, phone in enumerate(phones):
            # The neighbouring syllables are unknown, so a phone at an edge is a monophone.
            inner = 0 < at < len(phones) - 1
            unit = model.triphone(phone, phones[at - 1], phones[at + 1]) if inner else phone
            arcs, label = _arcs([graph.add(unit, arcs, label)]), label + 1
        graph.arcs[between] += arcs
    graph.add(NON_EMITTING, [(between, 0.0)])
    return graph


def _arcs(sources: Sequence[int], cost: float = 0.0) -> Arcs:
    return [(source, cost) for source in sources]
