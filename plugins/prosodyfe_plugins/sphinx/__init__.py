"""The "pocketsphinx" aligner: HMM-GMM forced alignment on MFCCs, by Viterbi search.

It uses pocketsphinx's acoustic model and none of its code, and serves any language that spells its
syllables in ARPAbet.
"""

from prosodyfe import hookimpl


@hookimpl
def prosodyfe_aligner() -> dict[str, str]:
    return {"pocketsphinx": "prosodyfe_plugins.sphinx.aligner:SphinxAligner"}
