"""Planting faults in annotations, at sizes that a careful person would only just notice."""

import numpy as np
from scipy import ndimage
from skimage.draw import polygon2mask

NOTICED = 4 / 142
"""4 px on the callosum, as a share of the structure's diameter."""
KINDS = {
    "swapped": {"landmarks swapped"},
    "stretch": {"outline off the edge", "landmark misplaced"},
    "shifted": {"shifted"},
    "reversed": {"order reversed"},
    "scaled": {"wrong scale"},
    "other image": {"belongs to another image"},
    "rotated": {"order rotated"},
    "mirrored": {"mirrored"},
    "duplicate": {"duplicate"},
    "broken": {"broken mask"},
}
"""Each kind of fault, and the reasons that count as right."""
LANDMARK_KINDS = [kind for kind in KINDS if kind != "broken"]
MASK_KINDS = [kind for kind in KINDS if kind not in ("swapped", "reversed", "rotated")]


def plant(annotations, landmarks, template, rng, masks=False, share=NOTICED):
    """A copy with a tenth wrong, and the kind of fault by index. The kinds take turns."""
    count = len(annotations)
    order, wrong = rng.permutation(count), round(count / 10)
    kinds = np.resize(rng.permutation(MASK_KINDS if masks else LANDMARK_KINDS), wrong)
    faults, planted = dict(zip(order[:wrong].tolist(), kinds.tolist())), list(annotations)
    for (index, kind), source in zip(faults.items(), order[wrong:]):
        points = landmarks[index] @ [1, 1j]
        if kind == "duplicate":
            planted[index] = annotations[source]
        elif kind == "other image":
            # Moved a little, as if the image that it was drawn on weren't in the set.
            moved = annotations[source]
            planted[index] = np.roll(moved, (1, 1), (0, 1)) if masks else moved + 1
        elif masks:
            planted[index] = _wrong_mask(annotations[index], points, kind, template, rng)
        else:
            points = _wrong_points(points, kind, template, rng, share)
            planted[index] = np.column_stack([points.real, points.imag])
    return planted, faults


def _wrong_points(points, kind, template, rng, share=NOTICED):
    diameter, centre = np.abs(points[:, None] - points).max(), points.mean()
    size, count = share * diameter, len(points)
    chains = template.chains or [range(count)]
    line = np.array(list(dict.fromkeys(chains[rng.integers(len(chains))])))
    points = points.copy()
    if kind == "swapped":
        first = rng.integers(count)
        gaps = np.abs(points - points[first])
        pair = [first, np.where(gaps >= size, gaps, np.inf).argmin()]
        points[pair] = points[pair[::-1]]
    elif kind == "reversed":
        points[line] = points[line[::-1]]
    elif kind == "rotated":
        points[line] = np.roll(points[line], rng.choice([-1, 1]))
    elif kind == "mirrored":
        points = centre + (points - centre).conj()
    elif kind == "shifted":
        points += size * np.exp(2j * np.pi * rng.random())
    elif kind == "scaled":
        points = centre + (points - centre) * (1 + rng.choice([-2, 2]) * share)
    elif template.chains:
        length = min(max(3, count // 9), len(line))
        first = rng.integers(len(line) - length + 1)
        normals = 1j * np.sign(np.gradient(points[line]))[first : first + length]
        heights = np.minimum(1.5 * np.hanning(length + 2)[1:-1], 1)
        points[line[first : first + length]] += rng.choice([-1, 1]) * size * heights * normals
    else:
        points[rng.integers(count)] += size * np.exp(2j * np.pi * rng.random())
    return points


def _wrong_mask(mask, points, kind, template, rng):
    rows, columns = np.indices(mask.shape)
    grid = rows + 1j * columns
    if kind == "broken":
        place = points[rng.integers(len(points))]
        if rng.random() < 0.5:
            return mask & (
                np.abs(columns - np.clip(place.imag, *np.percentile(points.imag, [20, 80]))) > 1
            )
        depth = ndimage.distance_transform_edt(mask)
        return mask & (np.abs(grid - grid.flat[depth.argmax()]) > 2)
    wrong = _wrong_points(points, kind, template, rng)
    if kind == "stretch":
        before, after = (_filled(own, mask.shape) for own in (points, wrong))
        return ndimage.binary_opening(
            ndimage.binary_closing(np.where(before != after, after, mask))
        )
    if kind == "mirrored":
        source = points.mean() + (grid - points.mean()).conj()
    else:
        source = points.mean() + (grid - wrong.mean()) * points.std() / wrong.std()
    return ndimage.map_coordinates(mask * 1.0, [source.real, source.imag], order=1) > 0.5


def _filled(points, shape):
    return polygon2mask(shape, np.column_stack([points.real, points.imag]))
