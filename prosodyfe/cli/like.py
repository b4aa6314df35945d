"""`--like`, for `say` and `plan`."""

import argparse

from prosodyfe.audiofile.lazy import lazy_audio
from prosodyfe.core.plan import Plan
from prosodyfe.frontend import Frontend, pipeline_of
from prosodyfe.pipeline.runner import Text


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--like", metavar="AUDIO", help="take the stresses and pauses from a reading of the text"
    )


def planned(args: argparse.Namespace, frontend: Frontend, text: Text) -> Text:
    """The text itself, if there is no reading."""
    if args.like is None:
        return text
    from prosodyfe.tasks.prosody_transfer import as_read

    pipeline, progress = pipeline_of(frontend), not vars(args).get("quiet")
    segments = pipeline.segments(lazy_audio(args.like), text, progress=progress, plan=False)
    return Plan(tuple(as_read(pipeline, segments, planned=isinstance(text, Plan))))
