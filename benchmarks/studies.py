"""Figures for real studies: the mid-sagittal plane, and the time and memory of batches.

    python benchmarks/studies.py plane MNI152_T1.nii.gz
    python benchmarks/studies.py callosum MNI152_T1.nii.gz DATA/callosum
    python benchmarks/studies.py batch

The template is `mni_icbm152_t1_tal_nlin_sym_09a_converted.nii.gz` of the nilearn package.
"""

import csv
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

import nibabel
import numpy as np
import tifffile
import typer
from PIL import Image
from scipy import ndimage
from scipy.spatial.transform import Rotation

from napari_elastic_am import train
from napari_elastic_am.io.views import open_scan
from napari_elastic_am.workflows.sample import make_sample

app = typer.Typer()
COMMAND = [sys.executable, "-m", "napari_elastic_am"]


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


@app.command()
def plane(template: Path, count: int = 20) -> None:
    """The plane's errors, and the processor time from the file to the section."""
    rows = []
    with TemporaryDirectory() as folder:
        for head, back in moved_heads(template, count):
            head.to_filename(path := Path(folder, "head.nii"))
            began = process_time()
            section = open_scan(path, "mid-sagittal")
            section.read()
            seconds = process_time() - began
            voxels = section.to_stored(0, np.array([[0.0, 0], [99, 0], [0, 99]]))[:, ::-1]
            first, *others = nibabel.affines.apply_affine(back @ head.affine, voxels)
            normal = np.cross(*(others - first))
            normal /= np.linalg.norm(normal)
            centre = (0, -18, 18)  # of the brain, on the true plane
            rows.append(
                [np.degrees(np.arccos(abs(normal[0]))), abs(normal @ (first - centre)), seconds]
            )
    for name, values in zip(("degrees", "mm", "seconds"), np.transpose(rows)):
        print(f"{name}: median {np.median(values):.3f}, worst {values.max():.3f}")


@app.command()
def callosum(template: Path, data: Path, count: int = 6) -> None:
    """Train on pictures, fit moved heads, and compare each outline with the unmoved template's."""
    with TemporaryDirectory() as name, (data / "split.csv").open() as split:
        folder = Path(name)
        masks, heads, model = folder / "masks", folder / "heads", folder / "model.eam"
        masks.mkdir(), heads.mkdir()
        for row in [row for row in csv.DictReader(split) if row["role"] == "train"][:24]:
            shutil.copy(data / "masks" / Path(row["image"]).with_suffix(".png"), masks)
        shutil.copy(template, heads / "template.nii.gz")
        to_template = {"template.nii.gz": nibabel.load(template).affine}
        for number, (head, back) in enumerate(moved_heads(template, count)):
            head.to_filename(heads / f"{number}.nii")
            to_template[f"{number}.nii"] = back @ head.affine
        run("train", data / "images", "--masks", masks, "--plane", "mid-sagittal", "-o", model)
        print(
            "{:.1f} s, {:.1f} s of processor, {:.0f} MB".format(
                *run("fit", model, heads, "-o", folder / "out")
            )
        )
        print((folder / "out/measurements.csv").read_text())
        outlines = {specimen: [] for specimen in to_template}
        for row in csv.DictReader((folder / "out/landmarks.csv").read_text().splitlines()):
            voxel = [*(float(row[axis]) for axis in "xyz"), 1]
            outlines[row["specimen"]].append(to_template[row["specimen"]][:3] @ voxel)
    reference = np.array(outlines.pop("template.nii.gz"))
    errors = [np.linalg.norm(each - reference, axis=1).mean() for each in outlines.values()]
    print("Mean distance from the template's landmarks, mm:", np.round(errors, 2))


@app.command()
def batch(counts: list[int] = (1, 1000, 10_000), kinds: list[str] = ("png", "tif", "nii.gz")):
    """Time and peak memory of `elastic-am fit` on a folder of PNGs, and on one stack."""
    sample = make_sample()
    images = sample.images.astype(np.uint16)
    with TemporaryDirectory() as name:
        folder, model = Path(name), Path(name, "model.eam")
        train(list(images), masks=list(sample.outlines)).save(model)
        for kind in kinds:
            for count in counts:
                (source := folder / "images").mkdir()
                write_slices(source / f"all.{kind}", images, count)
                wall, processor, peak = run("fit", model, source, "-o", folder / "out")
                print(f"{kind} × {count}: {wall:.1f} s, {processor:.1f} s busy, {peak:.0f} MB")
                shutil.rmtree(source), shutil.rmtree(folder / "out")


def write_slices(path: Path, images: np.ndarray, count: int) -> None:
    """One at a time: a child's peak memory starts at its parent's."""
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


def run(*arguments) -> tuple[float, float, float]:
    """A command's seconds on the clock and on the processor, and its peak megabytes on Linux."""
    began = perf_counter()
    process = subprocess.Popen([*COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{arguments[0]} ended with status {os.waitstatus_to_exitcode(status)}.")
    return perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


if __name__ == "__main__":
    app()
