"""Building and exploring models: exactness, allometry, folds, speed and memory."""

import resource
import subprocess
import tempfile
from pathlib import Path

from data import DATA, PEERS, TEMPLATES, arguments, print_table, protocol, timed  # isort: skip

import numpy as np

import napari_elastic_am as eam
from napari_elastic_am.backend.geometry.procrustes import centroid_sizes
from napari_elastic_am.project import ProjectTemplate

MENPOFIT = """
import sys, time, numpy as np, protocol
from menpo.image import Image
from menpo.shape import PointCloud
from menpofit.aam import HolisticAAM
faces, images = protocol.load(sys.argv[1]), []
for pixels, shape in zip(faces.images, faces.landmarks):
    images.append(Image(np.moveaxis(pixels, -1, 0).copy()))
    images[-1].landmarks["truth"] = PointCloud(shape)
began = time.process_time()
model = HolisticAAM(images, group="truth", diagonal=int(sys.argv[2]), scales=(1,))
print(time.process_time() - began, model.appearance_models[0].n_features // 3)
"""


def face_project(folder: Path, copies: int = 120) -> eam.Project:
    """Beyond the first 120, the faces come again with their landmarks disturbed."""
    import pandas as pd

    points = pd.read_csv(DATA / "faces/landmarks.csv").sort_values("landmark").groupby("image")
    project, rng = eam.Project.create(folder), np.random.default_rng(0)
    project.templates.save(ProjectTemplate.of("face", TEMPLATES["faces"]))
    project.add_images(DATA / "faces/images")
    for at, name in zip(range(copies), project.specimens * 17):
        shape = points.get_group(name)[["y", "x"]].to_numpy(float)
        if at >= 120:
            name = project.records.save(project.records[name].replace(name=f"{at}")).name
            shape = shape + rng.normal(0, 1, shape.shape)
        project.annotate(name, landmarks=shape)
    project.refresh()
    return project


def building(project: eam.Project, menpofit: str | None) -> eam.BuiltModel:
    eam.build_model(project, only={"specimen": list(project.specimens[:3])}, pixels=500)
    rows, models = [], {}
    for kind in "pixels", "patches", "wavelets":
        model, seconds = timed(
            eam.build_model, project, appearance=kind, pixels=50_000, fitting=False
        )
        errors = eam.compare_specimen(model, project.specimens[7]).errors.values()
        rows.append([kind, model.appearance.frame.length // 3, f"{seconds:.2f}"])
        rows[-1] += [f"{error:.1e}" for error in errors]
        models[kind] = model
    seconds = timed(eam.build_model, project, appearance="none")[1]
    rows.append(["the part that fits images", "", f"{seconds:.2f}", "", ""])
    if menpofit:
        looks = models["pixels"].appearance
        diagonal = round(np.linalg.norm(np.ptp(looks.frame.cells, axis=0)))
        command = [menpofit, "-BWignore", "-c", MENPOFIT, str(DATA / "faces"), str(diagonal)]
        seconds, pixels = subprocess.check_output(command, cwd=PEERS, text=True).split()[-2:]
        rows.append(["menpofit, images in memory", pixels, f"{float(seconds):.2f}", "", ""])
    columns = ["pixels", "CPU seconds", "point error, px", "texture error"]
    print_table(["120 colour faces, from their files", *columns], rows)
    return models["pixels"]


def sliders(project: eam.Project) -> None:
    from napari.components import ViewerModel

    from napari_elastic_am.layers.modes import DrawingLayers
    from napari_elastic_am.layers.scene import scene_of

    model = eam.build_model(project, pixels=100_000, fitting=False)
    viewer, rows = ViewerModel(), []
    layers, start = DrawingLayers(scene_of(viewer)), eam.Modes.of(model).prepared()
    for part, change in [(part, "none") for part in model.parts] + [
        ("combined", change) for change in ("arrows", "grid", "strain")
    ]:
        view, times = start.showing(change), []
        layers.show(view.draw())
        for value in np.linspace(-3, 3, 20):
            drawing, drawn = timed(view.moved(part, 1, value).draw)
            times.append([drawn, drawn + timed(layers.show, drawing)[1]])
        figures = [*np.median(times, axis=0), times[0][1]]
        rows.append([part, change, *(f"{1000 * each:.1f}" for each in figures)])
    columns = ["shown as", "synthesis, ms", "with the layers, ms", "a slider's first move, ms"]
    print_table(["slider at 100,000 colour pixels", *columns], rows)


def allometry() -> None:
    """The published leaves are already superimposed, so they have no sizes of their own."""
    leaves, rows = eam.read_landmarks(DATA / "passiflora/landmarks.txt").points, []
    sizes = np.random.default_rng(0).lognormal(0, 0.3, (len(leaves), 1, 1))
    for title, shapes in ("as published", leaves), ("each resized at random", leaves * sizes):
        rows.append([title])
        for scale in False, True:
            model = eam.build_model(shapes, scale=scale)
            scores = [model.shape.project(shape)[0] for shape in shapes]
            rows[-1].append(f"{abs(np.corrcoef(scores, centroid_sizes(shapes))[0, 1]):.3f}")
    print_table(["Passiflora: correlation of mode 1 with size", "allometric", "scaled"], rows)


def folding() -> None:
    rows = []
    for name in "hands", "callosum", "faces":
        shapes = protocol.load(DATA / name, "train").landmarks
        draws = eam.draw_samples(eam.build_model(shapes, template=TEMPLATES[name]))
        rows.append([name, *(f"{own.any(axis=1).mean():.0%}" for own in draws.folds.values())])
    print_table(["shapes that fold", *draws.folds], rows)


def memory(folder: Path) -> None:
    project = face_project(folder, 2000)
    model, seconds = timed(eam.build_model, project, "all", pixels=50_000)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    row = [len(model.shapes), f"{seconds:.0f}", f"{peak:.2f}", " ".join(model.notes)]
    print_table(["colour images at 50,000 pixels", "CPU seconds", "peak GB", "notes"], [row])


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--menpofit", metavar="PYTHON", help="an interpreter that has menpofit")
    parser.add_argument("--memory", action="store_true", help="only build from 2,000 images")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if given.memory:
            return memory(Path(scratch, "faces"))
        project = face_project(Path(scratch, "faces"))
        kinds = eam.compare_kinds(building(project, given.menpofit))
        last = {row["kind"]: row for row in kinds["kinds"]}.values()
        rows = ([*[*row.values()][:3], f"{row['held_out_error']:.1f}"] for row in last)
        print_table(["faces held out", "numbers", "parameters", "error, % of contrast"], rows)
        sliders(project)
    allometry()
    folding()


if __name__ == "__main__":
    main()
