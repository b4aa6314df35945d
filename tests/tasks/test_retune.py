import tracemalloc

import numpy as np
import pytest
import soundfile

from prosodyfe import PluginError, ProsodyError, ProsodyWarning, retune
from prosodyfe.cli import main
from prosodyfe.tasks import retune as retuning
from prosodyfe.testing.builders import RECORDING
from prosodyfe.timingfile import write_pitch_tier

parselmouth = pytest.importorskip("parselmouth")
RATE = 16000
TIMES_S = np.arange(2 * RATE) / RATE
VOICE = sum(0.1 / k * np.sin(2 * np.pi * 150 * k * TIMES_S) for k in range(1, 30))


def pitch(samples, rate_hz=RATE):
    return parselmouth.Sound(samples, rate_hz).to_pitch(0.01, 60, 600)


def hz_at(samples, *times_s):
    found = pitch(samples)
    return [found.get_value_at_time(time_s) for time_s in times_s]


def test_one_number():
    assert hz_at(retune(VOICE, RATE, shift_st=12), 1) == pytest.approx([300], rel=0.003)
    assert hz_at(retune(VOICE, RATE, f0_hz=110), 1) == pytest.approx([110], rel=0.003)


def test_points_are_joined_in_hertz_and_held_at_the_ends():
    made = retune(VOICE, RATE, [0.5, 1.5], [100, 200])
    assert hz_at(made, 0.2, 0.75, 1, 1.8) == pytest.approx([100, 125, 150, 200], rel=0.005)


@pytest.mark.parametrize("blank", [0, np.nan])
@pytest.mark.parametrize("times_s", [[0, 0.7, 1.3, 2], np.linspace(0, 2, 401)])
def test_blank_points_leave_the_sound_alone(blank, times_s):
    inside = np.abs(np.asarray(times_s) - 1) < 0.301
    made = retune(VOICE, RATE, times_s, np.where(inside, 200, blank))
    assert hz_at(made, 0.8, 1, 1.2) == pytest.approx([200] * 3, rel=0.01)
    outside = np.abs(TIMES_S - 1) > 0.345
    assert np.array_equal(made[outside], VOICE[outside])


def test_real_speech_follows_a_drawn_curve():
    samples, rate_hz = soundfile.read(RECORDING)
    ends_s = [0, len(samples) / rate_hz]
    found = pitch(retune(samples, rate_hz, ends_s, [240, 160]), rate_hz)
    hz = found.selected_array["frequency"]
    off = np.abs(hz / np.interp(found.xs(), ends_s, [240, 160]) - 1)[hz > 0]
    assert np.median(off) < 0.005 and np.mean(off < 0.03) > 0.9


def test_no_change_gives_a_copy():
    made = retune(VOICE, RATE, shift_st=0)
    assert np.array_equal(made, VOICE) and not np.shares_memory(made, VOICE)


def test_integers_and_channels():
    stereo = (np.column_stack([VOICE, VOICE]) * 32768).astype(np.int16)
    made = retune(stereo, RATE, shift_st=2)
    assert made.shape == stereo.shape and made.std() == pytest.approx(VOICE.std(), rel=0.05)


@pytest.mark.parametrize("samples", [np.zeros(RATE), VOICE[:10]])
def test_no_voice_is_reported(samples):
    with pytest.warns(ProsodyWarning, match="no voice"):
        assert np.array_equal(retune(samples, RATE, f0_hz=200), samples)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "give one of"),
        ({"f0_hz": 100, "shift_st": 1}, "give one of"),
        ({"f0_hz": [100, 200]}, "give times_s"),
        ({"times_s": [0, 1], "f0_hz": [100]}, "2 values but f0_hz has 1"),
        ({"times_s": [1, 0], "f0_hz": [100, 200]}, "rising order"),
        ({"times_s": [0, np.nan], "f0_hz": [100, 200]}, "finite"),
        ({"times_s": [500, 900], "f0_hz": [100, 200]}, "audio ends at 2.00 s"),
        ({"times_s": [], "f0_hz": []}, "a row of them"),
        ({"f0_hz": -100}, "from 20 to 2000, not -100"),
        ({"f0_hz": RATE}, "from 20 to 2000"),
        ({"shift_st": np.inf}, "from -24 to 24"),
        ({"shift_st": "up"}, "must be numbers"),
        ({"shift_st": 1, "options": {"renderer.floor": 40}}, "unknown option 'floor'"),
        ({"shift_st": 1, "options": {"renderer.floor_hz": [40]}}, "option floor_hz"),
    ],
)
def test_bad_curve(arguments, message):
    with pytest.raises(ProsodyError, match=message):
        retune(VOICE, RATE, **arguments)


def test_bad_audio_or_renderer():
    with pytest.raises(ProsodyError, match="not finite"):
        retune(VOICE * np.nan, RATE, shift_st=1)
    with pytest.raises(PluginError, match="world-classic"):
        retune(VOICE, RATE, shift_st=1, renderer="psola")


def test_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    soundfile.write("in.wav", VOICE, RATE, "PCM_24")
    write_pitch_tier("curve.PitchTier", [0, 2], [120, 220], 2)
    for flags, hz in (("--pitch-tier curve.PitchTier", 170), ("--shift-st -12", 75)):
        assert main(f"retune in.wav -o out.wav {flags}".split()) == 0
        assert soundfile.info("out.wav").subtype == "PCM_24"
        assert hz_at(soundfile.read("out.wav")[0], 1) == pytest.approx([hz], rel=0.005)
    assert main(["retune", "in.wav", "-o", "bad.wav", "--shift-st", "99"]) == 1
    assert capsys.readouterr().err.count("\n") == 1 and not (tmp_path / "bad.wav").exists()


def test_long_audio_goes_in_parts_that_join_in_pauses(monkeypatch):
    spaced = np.tile(np.append(VOICE[: RATE // 2], np.zeros(RATE // 4)), 12)
    curve = [0, 4, 4.1, 5, 5.1, 9], [120, 160, 0, 0, 200, 220]
    whole = retune(spaced, RATE, *curve)
    monkeypatch.setattr(retuning, "PART_S", 3.0)
    parts = retune(spaced, RATE, *curve)
    times_s = np.arange(0.25, 9, 0.75)
    assert hz_at(parts, *times_s) == pytest.approx(hz_at(whole, *times_s), rel=0.002)
    pauses = np.arange(len(spaced)) / RATE % 0.75
    assert not parts[(pauses > 0.55) & (pauses < 0.7)].any()
    endless = retune(np.tile(VOICE, 4), RATE, shift_st=3)
    assert np.abs(np.diff(endless)).max() < 1.3 * np.abs(np.diff(endless[RATE // 2 : RATE])).max()


def test_memory_does_not_grow_with_the_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(retuning, "PART_S", 3.0)
    peaks = []
    for repeats in (1, 8, 40):
        soundfile.write("in.wav", np.tile(VOICE, repeats), RATE)
        tracemalloc.start()
        assert main(["retune", "in.wav", "-o", "out.wav", "--shift-st", "2"]) == 0
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.3 * peaks[1] and soundfile.info("out.wav").duration == 80


def test_hum_after_the_last_word_is_left_alone(monkeypatch):
    monkeypatch.setattr(retuning, "PART_S", 6.0)
    samples = np.concatenate([VOICE, VOICE, VOICE[:RATE], np.zeros(3 * RATE // 2)])
    samples += 0.001 * np.sin(2 * np.pi * 120 * np.arange(len(samples)) / RATE)
    assert np.array_equal(retune(samples, RATE, shift_st=3)[-RATE:], samples[-RATE:])
