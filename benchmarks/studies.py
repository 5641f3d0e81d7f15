"""Figures for real studies: the mid-sagittal plane, and the time and memory of batches.

The head is the MNI152 template that the nilearn package carries.
"""

import argparse
import shutil
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from data import DATA, print_table, read_rows, run, timed

# isort: split
import nibabel
import numpy as np
import tifffile
from PIL import Image
from scipy import ndimage
from scipy.spatial.transform import Rotation

from napari_elastic_am.io.views import open_scan
from napari_elastic_am.workflows.sample import make_sample

TEMPLATE = "datasets/data/mni_icbm152_t1_tal_nlin_sym_09a_converted.nii.gz"


def lopsided(voxels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    places = np.indices(voxels.shape, np.float32)
    fade = np.minimum(np.abs(places[0] - (len(voxels) - 1) / 2) / 20, 1)
    for axis in range(3):
        knots = random.normal(0, 5, (9, 9, 9)).astype(np.float32)
        places[axis] += fade * ndimage.zoom(knots, np.divide(voxels.shape, 9), order=1)
    return ndimage.map_coordinates(voxels, places, order=1)


def moved_heads(template: Path, count: int):
    """Yield the template tilted, shifted and spoiled, and the map from its world to the original's.

    Every other head is tilted by the full 15 degrees. All have a bias field of about 30% from side
    to side, a dark lesion, Rician noise of 5% of the white matter, and hemispheres that are
    warped independently by about 3 mm, which fades out towards the midline.
    """
    original, random = nibabel.load(template), np.random.default_rng(0)
    voxels = np.asarray(original.dataobj, np.float32)
    voxels /= np.quantile(voxels, 0.99)
    shape, affine = (208, 256, 208), np.eye(4)
    affine[:3, 3] = -104, -146, -88
    x, y, z = np.ogrid[-1:1:208j, -1:1:256j, -1:1:208j]
    for number in range(count):
        axis, degrees = random.normal(size=3), random.uniform(0, 15) if number % 2 else 15
        back = np.eye(4)
        turn = Rotation.from_rotvec(axis / np.linalg.norm(axis) * degrees, degrees=True)
        back[:3] = np.c_[turn.as_matrix(), random.uniform(-12, 12, 3)]
        to_original = np.linalg.inv(original.affine) @ back @ affine
        head = ndimage.affine_transform(
            lopsided(voxels, random), to_original, output_shape=shape, order=1
        )
        head *= np.exp(random.choice([-0.2, 0.2]) * x + random.normal(0, 0.1) * (y + x * z))
        head[(x - 0.3) ** 2 + (y - random.uniform(-0.3, 0.3)) ** 2 + (z - 0.2) ** 2 < 0.03] *= 0.3
        real, imaginary = 0.05 * random.standard_normal((2, *shape), np.float32)
        head = (1000 * np.hypot(head + real, imaginary)).astype(np.int16)
        yield nibabel.Nifti1Image(head, affine), back


def heads(folder: Path, count: int) -> None:
    """The plane in moved heads, and their callosum from a model of pictures in one command."""
    template = Path(str(files("nilearn") / TEMPLATE))
    (volumes := folder / "heads").mkdir()
    to_template = {}
    for number, (head, back) in enumerate(moved_heads(template, count)):
        head.to_filename(volumes / f"{number}.nii")
        to_template[f"{number}.nii"] = back @ head.affine
    errors = [plane_errors(volumes / name, matrix) for name, matrix in to_template.items()]

    shutil.copy(template, volumes / "template.nii.gz")
    to_template["template.nii.gz"] = nibabel.load(template).affine
    run("fit", callosum_model(folder), volumes, "-o", out := folder / "outlines")
    outlines = {specimen: [] for specimen in to_template}
    for row in read_rows(out / "landmarks.csv"):
        voxel = [*(float(row[axis]) for axis in "xyz"), 1]
        outlines[row["specimen"]].append(to_template[row["specimen"]][:3] @ voxel)
    reference = np.array(outlines.pop("template.nii.gz"))
    distances = [np.linalg.norm(each - reference, axis=1).mean() for each in outlines.values()]

    titles = ["plane's angle, degrees", "plane's offset, mm", "file to section, s of one core"]
    figures = dict(zip(titles, np.transpose(errors)))
    figures["callosum's landmarks from the unmoved template's, mm"] = distances
    print_table(
        [f"{count} heads tilted up to 15°", "median", "worst"],
        [[name, f"{np.median(each):.2f}", f"{max(each):.2f}"] for name, each in figures.items()],
    )


def plane_errors(path: Path, to_template: np.ndarray) -> tuple[float, float, float]:
    def cut():
        section = open_scan(path, "mid-sagittal")
        section.read()
        return section

    section, seconds = timed(cut)
    voxels = section.to_stored(0, np.array([[0.0, 0], [99, 0], [0, 99]]))[:, ::-1]
    first, *others = nibabel.affines.apply_affine(to_template, voxels)
    normal = np.cross(*(others - first))
    normal /= np.linalg.norm(normal)
    centre = (0, -18, 18)  # of the brain, on the true plane
    return np.degrees(np.arccos(abs(normal[0]))), abs(normal @ (first - centre)), seconds


def callosum_model(folder: Path) -> Path:
    data, masks, model = DATA / "callosum", folder / "masks", folder / "callosum.eam"
    masks.mkdir()
    for row in [row for row in read_rows(data / "split.csv") if row["role"] == "train"][:24]:
        shutil.copy(data / "masks" / Path(row["image"]).with_suffix(".png"), masks)
    run("train", data / "images", "--masks", masks, "--plane", "mid-sagittal", "-o", model)
    return model


def batches(folder: Path, counts: list[int], kinds: list[str]) -> None:
    """`elastic-am fit` on the sample's slices over and over: as pictures, or as one stack."""
    sample, model = make_sample(), folder / "sample.eam"
    images = sample.images.astype(np.uint16)
    write_slices(folder / "sample.tif", images, len(images))
    write_slices(folder / "sample_seg.tif", sample.outlines, len(images))
    run("train", folder / "sample.tif", "--masks", folder / "sample_seg.tif", "-o", model)

    def measure(kind: str, count: int) -> list[object]:
        with TemporaryDirectory(dir=folder) as name:
            write_slices(Path(name, f"all.{kind}"), images, count)
            wall, busy, peak = run("fit", model, name, "-o", out := Path(name, "out"))
            good = sum(row["status"] == "ok" for row in read_rows(out / "measurements.csv"))
        return [kind, count, good, f"{wall:.1f}", f"{busy:.1f}", f"{peak:.0f}"]

    print_table(
        ["format", "slices", "ok", "seconds", "seconds of all cores", "peak MB"],
        (measure(kind, count) for kind in kinds for count in counts),
    )


def write_slices(path: Path, images: np.ndarray, count: int) -> None:
    slices = (images[index % len(images)] for index in range(count))
    if path.suffix == ".png":
        for index, image in enumerate(slices):
            Image.fromarray(image).save(path.with_stem(str(index)), compress_level=1)
    elif path.suffix == ".tif":
        tifffile.imwrite(path, slices, shape=(count, *images.shape[1:]), dtype=images.dtype)
    else:
        header = nibabel.Nifti1Header()
        header.set_data_shape((*images.shape[:0:-1], count))
        header.set_data_dtype(images.dtype)
        header.set_sform(np.diag([-1.0, -1, -3, 1]), "scanner")  # so that it is read backwards
        header.set_zooms((1, 1, 3))
        with nibabel.openers.Opener(path, "wb") as file:
            header.write_to(file)
            for image in slices:
                file.write(image.tobytes())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--heads", type=int, default=8, help="0 leaves them out")
    parser.add_argument("--slices", type=int, nargs="*", default=[1000, 10_000])
    parser.add_argument("--formats", nargs="+", default=["png"], choices=["png", "tif", "nii.gz"])
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        if options.heads:
            heads(Path(folder), options.heads)
        if options.slices:
            batches(Path(folder), options.slices, options.formats)


if __name__ == "__main__":
    main()
