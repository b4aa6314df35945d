"""`prosodyfe retune`: give a recording another pitch curve."""

import argparse

from prosodyfe.audiofile import check_suffix, read_audio, write_audio
from prosodyfe.chapter.paths import check_inputs, check_outputs
from prosodyfe.cli.common import parse_options
from prosodyfe.retuning import retune
from prosodyfe.sound import Audio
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
    parser.add_argument(
        "--option",
        action="append",
        default=[],
        metavar="renderer.NAME=VALUE",
        help="an option of the renderer, such as renderer.floor_hz=40",
    )


def run(args: argparse.Namespace) -> None:
    check_suffix(args.output)
    check_inputs([args.audio, args.pitch_tier])
    check_outputs([args.output], [args.audio, args.pitch_tier])
    times_s, f0_hz = read_pitch_tier(args.pitch_tier) if args.pitch_tier else (None, args.f0_hz)
    audio = read_audio(args.audio)
    samples = retune(
        audio.samples,
        audio.rate_hz,
        times_s,
        f0_hz,
        shift_st=args.shift_st,
        renderer=args.renderer,
        options=parse_options(args.option),
    )
    write_audio(args.output, Audio(samples, audio.rate_hz), like=args.audio)
