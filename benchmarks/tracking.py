"""F0 trackers against the laryngograph reference of fda-pitch."""

import time
from collections.abc import Callable

import numpy as np
import parselmouth
import pyworld
import soundfile
from swift_f0 import SwiftF0

from benchmarks import data
from prosodyfe import Audio, Floats, Registry

REFERENCE_STEP_S = 0.015
LAST_TUNING_SENTENCE = 25  # Our constants were chosen on the sentences up to this one.

Tracker = Callable[[Floats, int], tuple[Floats, Floats]]  # Gives times, and F0 or 0.


def trackers() -> dict[str, Tracker]:
    renderer, model = Registry().prepare("renderer", "world")(), SwiftF0(threads=1, spin=False)

    def ours(samples, rate_hz):
        track = renderer.track(Audio(samples, rate_hz))
        return track.times_s, track.f0_hz

    def praat(samples, rate_hz):
        pitch = parselmouth.Sound(samples, rate_hz).to_pitch(0.005, 60, 600)
        return pitch.xs(), pitch.selected_array["frequency"]

    def swift(samples, rate_hz):
        found = model.detect(samples, rate_hz, 50, 1000)
        return found.timestamps, found.pitch_hz * (found.confidence >= 0.5)

    def dio(samples, rate_hz):
        f0_hz, times_s = pyworld.dio(samples, rate_hz, 60, 600)
        return times_s, pyworld.stonemask(samples, f0_hz, times_s, rate_hz)

    def harvest(samples, rate_hz):
        return pyworld.harvest(samples, rate_hz, 60, 600)[::-1]

    return {"ours": ours, "Praat": praat, "swift-f0": swift, "DIO": dio, "Harvest": harvest}


def nearest(times_s: Floats, known_s: Floats, values: Floats) -> Floats:
    return values[np.rint(np.interp(times_s, known_s, np.arange(len(values)))).astype(int)]


def main() -> None:
    paths = sorted(data("en/fda-pitch").glob("*.flac"))
    paths = [path for path in paths if int(path.stem[2:]) > LAST_TUNING_SENTENCE]
    clips = [soundfile.read(path) for path in paths]
    references = [np.loadtxt(path.with_suffix(".f0ref")) for path in paths]
    truth = np.concatenate(references)
    audio_s = sum(len(samples) / rate_hz for samples, rate_hz in clips)
    print(f"{len(clips)} held-out utterances, {audio_s:.0f} s\n")
    print("| Tracker | Frames wrong | Voiced lost or wrong | Falsely voiced | Off by 20% ", end="")
    print("| Other frames' error, cents | CPU ms per s |\n" + "| --- " * 7 + "|")
    for name, tracker in trackers().items():
        tracker(*clips[0])
        began = time.process_time()
        tracks = [tracker(*clip) for clip in clips]
        cpu_s = time.process_time() - began
        found = np.concatenate(
            [
                nearest(np.arange(len(reference)) * REFERENCE_STEP_S, *track)
                for reference, track in zip(references, tracks, strict=True)
            ]
        )
        voiced, both = truth > 0, (truth > 0) & (found > 0)
        wrong = np.abs(found - truth) > 0.2 * truth
        cents = 1200 * np.abs(np.log2(found[both & ~wrong] / truth[both & ~wrong]))
        shares = (wrong, wrong[voiced], wrong[~voiced], wrong[both])
        cells = " | ".join(f"{share.mean():.1%}" for share in shares)
        print(f"| {name} | {cells} | {cents.mean():.0f} | {1000 * cpu_s / audio_s:.1f} |")


if __name__ == "__main__":
    main()
