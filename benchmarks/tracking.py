"""Tracking a real cine, and strain, area and thickness where they are known exactly."""

import data  # isort: skip

import numpy as np
from scipy.ndimage import map_coordinates
from skimage.registration import optical_flow_tvl1

from napari_elastic_am import measure, track
from napari_elastic_am.workflows.phantom import WALL, Phantom

CINE, FRAMES, SYSTOLE = data.DATA / "cine", 20, 7
PHANTOMS = {
    "1 mm pixels, 20 frames": Phantom(seed=11),
    "1.3 × 0.8 mm pixels, twisted clockwise": Phantom(seed=12, spacing=(1.3, 0.8), twist=-12),
    "1.5 mm pixels": Phantom(seed=15, spacing=(1.5, 1.5)),
    "12 frames, 40% contraction": Phantom(seed=13, frames=12, contraction=0.4),
    "30 frames, faint grain, thrice the noise": Phantom(seed=14, frames=30, grain=0.04, noise=0.03),
}


def cine_slices():
    """Each slice's beat from end-diastole, and the expert's cavity there and at end-systole."""
    from pydicom import dcmread

    def cavity(number, shape):
        points = np.loadtxt(CINE / f"contours/IM-0001-{number:04}-icontour-manual.txt")
        return data.protocol.polygon2mask(shape, points[:, ::-1])

    outlined = {int(path.name[8:12]) for path in CINE.glob("contours/*icontour*")}
    for start in range(0, max(outlined), FRAMES):
        if {start + SYSTOLE, start + FRAMES} <= outlined:
            numbers = [start + FRAMES, *range(start + 1, start + FRAMES)]
            beat = np.array([dcmread(CINE / f"dicom/{n}.dcm").pixel_array for n in numbers])
            yield beat, *(cavity(numbers[at], beat.shape[1:]) for at in (0, SYSTOLE))


def flowed(beat, mask, stride):
    """The mask, carried to end-systole by flows between frames this far apart."""
    beat, carried = beat / np.float32(beat.max()), mask.astype(float)
    for at in range(0, SYSTOLE, stride):
        flow = optical_flow_tvl1(beat[at + stride], beat[at])
        carried = map_coordinates(carried, np.indices(mask.shape) + flow, order=1)
    return carried > 0.5


def cine():
    methods = {
        "`track`": lambda beat, mask: track(beat[: SYSTOLE + 1], {0: mask})[SYSTOLE].labels > 0,
        "`track`, cyclic": lambda beat, mask: (
            track(beat, {0: mask}, cyclic=True)[SYSTOLE].labels > 0
        ),
        "TV-L1, frame by frame": lambda beat, mask: flowed(beat, mask, 1),
        "TV-L1, in one step": lambda beat, mask: flowed(beat, mask, SYSTOLE),
        "not moving": lambda beat, mask: mask,
    }
    slices, rows = list(cine_slices()), []
    full = sum(mask.sum() for _, mask, _ in slices)
    for name, method in methods.items():
        found = [method(beat, mask) for beat, mask, _ in slices]
        scores = [data.protocol.dice(own, truth) for own, (*_, truth) in zip(found, slices)]
        ejected = 1 - np.sum(found) / full
        rows.append((name, f"{np.mean(scores):.3f}", f"{min(scores):.3f}", f"{ejected:.1%}"))
    rows.append(("the expert", "", "", f"{1 - sum(own.sum() for *_, own in slices) / full:.1%}"))
    titles = ["mean Dice at end-systole", "worst", "ejection fraction"]
    data.print_table([f"cine, {len(slices)} slices", *titles], rows)

    rows = []
    for name, cyclic in ("one way", False), ("cyclic, which goes both ways", True):
        seconds = [data.timed(track, b, {0: mask}, cyclic=cyclic)[1] for b, mask, _ in slices]
        rows.append((name, f"{1000 * np.median(seconds) / (FRAMES - 1):.1f}"))
    data.print_table(["tracking", "ms a frame, with tracing and meshing the mask"], rows)


def strain():
    rows = []
    for name, phantom in PHANTOMS.items():
        first = {0: phantom.masks[0] == WALL}
        fits = track(phantom.images, first, cyclic=True, spacing=phantom.spacing)
        sectors, cells = measure(fits, diastole=0)["sectors"], []
        for kind in "radial_strain", "circumferential_strain", "rotation":
            errors = [abs(row[kind] - phantom.strains(row["frame"])[kind]) for row in sectors]
            errors = np.reshape(errors, (phantom.frames, -1))
            cells.append(f"{errors[:, 0].max():.3f} / {errors[:, 1:].max():.3f}")
        rows.append((name, *cells))
    print("The largest error in any frame: of the whole ring / of any sector.\n")
    data.print_table(["generated ring", "radial", "circumferential", "rotation, degrees"], rows)


def closed_forms():
    rows = []
    for pixel in (0.5, 0.5), (0.4, 0.9):
        down, across = (np.arange(-60.13, 60, size) for size in pixel)
        points = (down[:, None] + 1j * across) * np.exp(0.3j)
        ring = (abs(points) > 25) & (abs(points) < 37)
        whole = measure(ring, spacing=pixel)
        arch = measure(ring & (points.real < 0), spacing=pixel)
        middle = np.array([row["thickness"] for row in arch["profiles"]])
        ratios = {
            "ring, area": whole["regions"][0]["area"] / (np.pi * (37**2 - 25**2)),
            "ring, perimeter": whole["regions"][0]["perimeter"] / (2 * np.pi * (37 + 25)),
            "ring, worst sector": np.array([row["thickness"] for row in whole["sectors"]]) / 12,
            "arch, length": arch["shapes"][0]["length"] / (np.pi * 31),
            "arch, mean thickness": middle.mean() / 12,
            "arch, worst of stations 3 to 98": middle[2:-2] / 12,
            "arch, worst station at its cut ends": middle[[0, 1, -2, -1]] / 12,
        }
        rows.append([f"{np.max(np.abs(ratio - 1)):.2%}" for ratio in ratios.values()])
    columns = ["error on masks", "0.5 mm pixels", "0.4 × 0.9 mm pixels"]
    data.print_table(columns, zip(ratios, *rows))


if __name__ == "__main__":
    closed_forms()
    strain()
    cine()
