import numpy as np
import pytest
from scipy import ndimage

from napari_elastic_am import Cancelled, InputError, Settings, Template, measure, track, train
from napari_elastic_am.workflows.phantom import CAVITY, WALL, Phantom

BEAT = Phantom(frames=12, spacing=(1.3, 0.9), seed=21)
SYSTOLE = 6


def dice(one, other):
    return 2 * np.sum(one & other) / (one.sum() + other.sum())


def follow(frames=BEAT.images, keys=(0,), **options):
    masks = {at: BEAT.masks[at] == WALL for at in keys}
    return track(frames, masks, spacing=BEAT.spacing, **options)


def strain_error(fits, phantom=BEAT):
    return max(
        abs(row[kind] - phantom.strains(row["frame"])[kind])
        for row in measure(fits, diastole=0)["sectors"]
        for kind in ("radial_strain", "circumferential_strain")
    )


@pytest.fixture(scope="module")
def fits():
    return follow(cyclic=True)


def test_strain_and_twist_are_those_of_the_tissue(fits):
    assert strain_error(fits) < 0.02
    for row in measure(fits)["sectors"]:
        assert row["rotation"] == pytest.approx(BEAT.strains(row["frame"])["rotation"], abs=0.5)
    assert all(fit.status == "ok" and fit.mesh.lies_flat(fit.vertices) for fit in fits)


def test_landmarks_follow_a_twist_that_leaves_the_outline_as_it_is():
    phantom = Phantom(frames=10, contraction=0, twist=-20)
    fits = track(phantom.images[:6], {0: phantom.masks[0] == WALL})
    before, after = ((fits[at].landmarks - 63.5) @ [1, 1j] for at in (0, 5))
    assert np.abs(after - before * np.exp(-1j * np.radians(20))).max() < 0.5


def test_a_cycle_closes_where_a_plain_track_would_not(fits):
    def gap(fits):
        return np.hypot(*(fits[-1].landmarks - fits[0].landmarks).T).mean()

    noisy = Phantom(frames=30, grain=0.02, noise=0.15, spacing=(1.5, 1.5))
    plain, closed = (
        track(noisy.images, {0: noisy.masks[0] == WALL}, cyclic=cyclic) for cyclic in (False, True)
    )
    assert gap(closed) < 0.7 * gap(plain)
    assert np.abs(fits[-1].landmarks - fits[1].landmarks).max() < 0.3


def test_tracking_goes_both_ways_from_a_frame_in_the_middle():
    for fit, mask in zip(follow(keys=[3]), BEAT.masks):
        assert dice(fit.labels > 0, mask == WALL) > 0.96


def test_corrected_frames_are_kept_and_pull_their_neighbours(fits):
    keys = {at: fits[at].landmarks for at in (0, 4, 8)}
    keys[4] = keys[4] + [2.0, 0]
    again = track(BEAT.images, None, keys, fits[0].template, cyclic=True, spacing=BEAT.spacing)
    for at, landmarks in keys.items():
        np.testing.assert_allclose(again[at].landmarks, landmarks, atol=1e-9)
    pulls = [(new.landmarks - old.landmarks)[:, 0].mean() for new, old in zip(again, fits)]
    np.testing.assert_allclose(pulls, [0, 0.5, 1, 1.5, 2, 1.5, 1, 0.5, 0, 0, 0, 0], atol=0.25)


def test_a_second_mask_does_not_undo_the_twist():
    fits = follow(keys=[0, SYSTOLE], cyclic=True)
    assert dice(fits[SYSTOLE].labels > 0, BEAT.masks[SYSTOLE] == WALL) > 0.98
    (whole,) = (r for r in measure(fits)["sectors"] if (r["frame"], r["sector"]) == (6, "all"))
    assert whole["rotation"] == pytest.approx(BEAT.twist, abs=1)


def test_a_model_helps_without_making_landmarks_slide():
    others = [Phantom(frames=4, inner=r, outer=r + 9, spacing=(1.5, 1.5)) for r in (21, 26)]
    images = [image for each in others for image in each.images[:3]]
    masks = [mask == WALL for each in others for mask in each.masks[:3]]
    model = train(images, masks=masks, spacing=1.5, settings=Settings(learned=False))
    fits = follow(model=model, cyclic=True)
    assert fits[0].template == model.template
    assert strain_error(fits) < 0.02


@pytest.mark.parametrize("fault", [0, np.nan, np.random.default_rng(0).random(BEAT.masks[0].shape)])
def test_a_ruined_frame_fails_alone(fault):
    frames = BEAT.images[: SYSTOLE + 1].copy()
    frames[2] = fault
    fits = follow(frames)
    assert [at for at, fit in enumerate(fits) if fit.status != "ok"] == [2]
    assert dice(fits[-1].labels > 0, BEAT.masks[SYSTOLE] == WALL) > 0.96


def test_fading_and_free_landmarks():
    scene = ndimage.gaussian_filter(np.random.default_rng(0).random((100, 100)), 2)
    frames = [ndimage.shift(scene, (at, -at / 2)) * 0.8**at + at for at in range(6)]
    points = np.array([[30.0, 35], [32, 70], [65, 68], [60, 30]])
    moves = track(frames, landmarks={0: points})[-1].landmarks - points
    np.testing.assert_allclose(moves, [[5, -2.5]] * 4, atol=0.15)


def test_progress_ends_at_its_total_and_can_cancel():
    def cancel(done, total):
        raise Cancelled

    steps = []
    follow(BEAT.images[:5], [1, 3], cyclic=True, progress=lambda *step: steps.append(step))
    assert steps[-1] == (6, 6)
    with pytest.raises(Cancelled):
        follow(progress=cancel)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Outline at least one frame"),
        ({"masks": {12: BEAT.masks[0]}}, "there are 12"),
        ({"masks": {0: BEAT.masks[0] * 0}}, "Every mask is empty"),
        ({"masks": {0: BEAT.masks[0, 1:] == CAVITY}}, "its mask"),
        ({"masks": {0: BEAT.masks[0]}, "template": Template(3)}, "goes with landmarks"),
        ({"landmarks": {0: [[500, 500], [500, 540], [540, 500]]}}, "outside the image"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(InputError, match=message):
        track(BEAT.images, **options)
