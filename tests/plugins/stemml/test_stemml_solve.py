import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prosodyfe_plugins.stemml.solve import MAX_TAG_S, STEP_S, STRENGTH_HZ, Tag, solve, warp_st

RISE = np.array([1.0, 2.0, 3.0, 4.0, 5.0])


def curve(*tags, steps=100, smooth_s=0.05, adroop_hz=3.0):
    return solve(tags, steps, smooth_s=smooth_s, adroop_hz=adroop_hz)


tags = st.lists(
    st.builds(
        lambda start_s, length_s, *rest: Tag(start_s, start_s + length_s, *rest),
        st.floats(-0.3, 1.2),
        st.floats(0, 1.2),
        st.lists(st.floats(-10, 10), min_size=1, max_size=6).map(np.array),
        st.floats(0, 20),
        st.floats(0, 1),
    ),
    max_size=6,
)


def test_the_curve_minimises_effort_plus_error_as_written():
    """The objective as a dense least-squares problem, with tags that cover whole steps."""
    spans = [(10, 30, RISE, 2.0, 0.3), (25, 60, -RISE[::2], 0.8, 0.9)]
    eye = np.eye(80)
    rows = [
        np.diff(eye, axis=0) / STEP_S,
        np.diff(eye, 2, 0) / STEP_S**2 * np.pi * 0.05 / 2,
        3 * eye,
    ]
    wanted = [np.zeros(len(row)) for row in rows]
    for start, stop, points, strength, kind in spans:
        count = stop - start
        target = np.interp((np.arange(count) + 0.5) / count, np.linspace(0, 1, len(points)), points)
        mean = np.full((count, count), 1 / count)
        for share, part in ((np.cos, np.eye(count) - mean), (np.sin, mean)):
            weight = STRENGTH_HZ * strength * np.sqrt(share(kind * np.pi / 2))
            rows.append(weight * part @ eye[start:stop])
            wanted.append(weight * part @ target)
    expected = np.linalg.lstsq(np.vstack(rows), np.concatenate(wanted))[0]
    placed = [Tag((a - 0.5) * STEP_S, (b - 0.5) * STEP_S, *rest) for a, b, *rest in spans]
    assert curve(*placed, steps=80) == pytest.approx(expected, abs=1e-8)


def test_a_strong_template_is_followed_and_a_weak_one_ignored():
    assert curve(Tag(0.3, 0.7, RISE, 300))[[35, 50, 65]] == pytest.approx([1.5, 3, 4.5], abs=0.02)
    assert np.abs(curve(Tag(0.3, 0.7, RISE, 0.01))).max() < 0.01


def test_type_chooses_between_shape_and_height():
    shape, height = (curve(Tag(0.3, 0.7, RISE, 300, kind)) for kind in (0, 1))
    assert (shape[65] - shape[35], shape[50]) == pytest.approx((3, 0), abs=0.1)
    assert (height[65] - height[35], height[30:71].mean()) == pytest.approx((0, 3), abs=0.1)


def test_pitch_droops_to_the_phrase_curve_at_the_stated_rate():
    tail = curve(Tag(0.1, 0.3, RISE, 5), steps=600, smooth_s=0.001, adroop_hz=2.0)
    assert tail[150] / tail[100] == pytest.approx(np.exp(-1), rel=0.01)


def test_a_long_tag_is_trimmed_about_its_centre():
    trimmed = Tag(2 - MAX_TAG_S / 2, 2 + MAX_TAG_S / 2, RISE, 3)
    assert curve(Tag(0, 4, RISE, 3), steps=400) == pytest.approx(curve(trimmed, steps=400))


@given(tags, st.integers(1, 120), st.floats(-3, 3))
def test_any_tags_give_a_finite_curve_that_is_linear_in_the_templates(tags, steps, gain):
    scaled = [Tag(t.start_s, t.end_s, gain * t.points_st, t.strength, t.type) for t in tags]
    plain = curve(*tags, steps=steps)
    assert plain.shape == (steps,) and np.isfinite(plain).all()
    assert curve(*scaled[::-1], steps=steps) == pytest.approx(gain * plain, abs=1e-6)


@given(tags)
def test_time_has_no_direction(tags):
    mirrored = [
        Tag(0.99 - t.end_s, 0.99 - t.start_s, t.points_st[::-1], t.strength, t.type) for t in tags
    ]
    assert curve(*mirrored)[::-1] == pytest.approx(curve(*tags), abs=1e-4)


@given(st.floats(0.2, 0.22))
def test_the_curve_moves_smoothly_with_a_tag(start_s):
    here, near = (curve(Tag(at_s, 0.5, RISE, 3)) for at_s in (start_s, start_s + 1e-5))
    assert np.abs(here - near).max() < 1e-3


def test_the_warp_adds_in_semitones_at_zero_and_in_hertz_at_one():
    values = np.array([-4.0, 0.0, 4.0, 8.0])
    assert warp_st(values, 1e-4) == pytest.approx(warp_st(values, 0.0), abs=1e-3)
    assert np.diff(2 ** (warp_st(values, 1.0) / 12), 2) == pytest.approx(0)
