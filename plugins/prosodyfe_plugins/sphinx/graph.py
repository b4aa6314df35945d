"""What may be heard: a text, with pauses and departures from it, or any run of syllables."""

from collections.abc import Sequence

from prosodyfe_plugins.sphinx.acoustic_model import Acoustics
from prosodyfe_plugins.sphinx.viterbi import JUNCTION, Network

PAUSE, OTHER = -2, -3  # Models and labels, besides the phones. OTHER is any speech at all.

# Costs are log likelihoods, and chosen.
LEAVE_COST = 80.0
FORCED_COST = 10_000.0  # In its place: the text is left only if it cannot fit in the time.
PAUSE_COST = 10.0
SKIP_COST = 0.05  # For each word, so that the nearer of two like passages wins.
SYLLABLE_COST = 30.0

Phones = Sequence[int]
Arcs = list[tuple[int, float]]


def text_network(
    model: Acoustics,
    words: Sequence[Phones],
    edge_cost: float = LEAVE_COST,
    other_cost: float = 0.0,
    leave_cost: float = LEAVE_COST,
) -> Network:
    """The words in order, each unit labelled with its phone's place in the text.

    Between any two words a path may leave the text, to skip words, to hear other speech or both.
    That costs `leave_cost`, or `edge_cost` at either end; other speech adds `other_cost`.
    """
    network, silence, label = Network(), model.phones["SIL"], 0
    # The last units of the word before: those that expect a pause, and those that run on.
    stopping, running = [0], [0]
    astray = network.add(JUNCTION, [(0, edge_cost)])
    for index, phones in enumerate([*words, ()]):
        pause = network.add(PAUSE, _arcs(stopping, PAUSE_COST * bool(index and phones)), PAUSE)
        astray = network.add(
            JUNCTION, [(astray, SKIP_COST), *_arcs([*stopping, pause], leave_cost)]
        )
        network.arcs[astray].append((network.add(OTHER, [(astray, other_cost)], OTHER), 0.0))
        if not phones:
            break
        before = words[index - 1][-1] if index else silence
        after = words[index + 1][0] if index + 1 < len(words) else silence
        entries = [(silence, _arcs([pause, astray])), (before, _arcs(running))]
        for at, phone in enumerate(phones):
            last = at == len(phones) - 1
            units = [
                [
                    network.add(model.triphone(phone, left, right, at == 0, last), arcs, label)
                    for left, arcs in entries
                ]
                for right in ((silence, after) if last else (phones[at + 1],))
            ]
            entries, label = [(phone, _arcs(units[0]))], label + 1
        stopping, running = units
    network.add(JUNCTION, [*_arcs([*stopping, pause]), (astray, edge_cost - leave_cost)])
    return network


def loop_network(model: Acoustics, syllables: Sequence[Phones]) -> Network:
    """Any syllables in any order, each unit labelled with its phone's place in the list."""
    network, label = Network(), 0
    between = network.add(JUNCTION, [(0, 0.0)])
    network.arcs[between].append((network.add(PAUSE, [(between, PAUSE_COST)], PAUSE), 0.0))
    for phones in syllables:
        arcs = [(between, SYLLABLE_COST)]
        for at, phone in enumerate(phones):
            # The neighbouring syllables are unknown, so a phone at an edge is taken bare.
            inner = 0 < at < len(phones) - 1
            unit = model.triphone(phone, phones[at - 1], phones[at + 1]) if inner else phone
            arcs, label = _arcs([network.add(unit, arcs, label)]), label + 1
        network.arcs[between] += arcs
    network.add(JUNCTION, [(between, 0.0)])
    return network


def _arcs(sources: Sequence[int], cost: float = 0.0) -> Arcs:
    return [(source, cost) for source in sources]
