"""The "pocketsphinx" aligner, for any language that spells its syllables in ARPAbet."""

from prosodyfe import hookimpl


@hookimpl
def prosodyfe_aligner() -> dict[str, str]:
    return {"pocketsphinx": "prosodyfe_plugins.sphinx.aligner:SphinxAligner"}
