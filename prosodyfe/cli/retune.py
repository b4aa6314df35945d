"""`prosodyfe retune`: give a recording another pitch curve."""

import argparse

from prosodyfe.audiofile import audio_writer, check_suffix, open_audio
from prosodyfe.audiofile.lazy import LazyAudio
from prosodyfe.cli.common import parse_options
from prosodyfe.files import together
from prosodyfe.files.paths import check_inputs, check_outputs
from prosodyfe.tasks.retune import retuned
from prosodyfe.timingfile import read_pitch_tier


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("audio", metavar="IN", help="the recording")
    parser.add_argument("-o", "--output", required=True, metavar="OUT", help="the file to write")
    curve = parser.add_mutually_exclusive_group(required=True)
    curve.add_argument(
        "--pitch-tier", metavar="FILE", help="a Praat PitchTier, or rows of seconds and Hz"
    )
    curve.add_argument("--shift-st", type=float, metavar="X", help="semitones to move the pitch by")
    curve.add_argument("--f0-hz", type=float, metavar="X", help="one pitch for all of it")
    parser.add_argument("--renderer", default="world", metavar="NAME", help="(default: world)")
    parser.add_argument("--tracker", metavar="NAME", help="(default: the renderer's own)")
    parser.add_argument(
        "--option",
        action="append",
        default=[],
        metavar="KIND.NAME=VALUE",
        help="an option of the tracker or renderer, such as tracker.floor_hz=40",
    )


def run(args: argparse.Namespace) -> None:
    check_suffix(args.output)
    check_inputs([args.audio, args.pitch_tier])
    check_outputs([args.output], [args.audio, args.pitch_tier])
    with together("retune", args.output):
        _retune(args)


def _retune(args: argparse.Namespace) -> None:
    times_s, f0_hz = read_pitch_tier(args.pitch_tier) if args.pitch_tier else (None, args.f0_hz)
    options, source = parse_options(args.option), open_audio(args.audio)
    recording = LazyAudio(source)
    with audio_writer(
        args.output, source.rate_hz, source.channels, source, peak=recording.peak
    ) as write:
        for part in retuned(
            recording.audio, times_s, f0_hz, args.shift_st, args.renderer, args.tracker, options
        ):
            write(part)
