"""Regenerate images/method.png: three methods, from one poor start, on a generated head."""

from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from napari_elastic_am import train
from napari_elastic_am.backend.analysis.scores import dice
from napari_elastic_am.backend.analysis.starts import onto_outline
from napari_elastic_am.backend.geometry.procrustes import rotation
from napari_elastic_am.workflows.sample import make_sample


def main() -> None:
    sample = make_sample(6)
    image, truth = sample.images[5], sample.masks[5]
    pixels = np.argwhere(truth)
    centre = pixels.mean(axis=0)
    figure = Figure((9, 5.2), dpi=90, layout="constrained")
    first, *panels = figure.subplots(2, 2).ravel()
    for panel, method in zip(panels, ["paper-aam", "paper-eam", "eam"]):
        model = train(sample.images[:5], masks=sample.masks[:5], method=method)
        start = (onto_outline(model.mean_shape, pixels) - centre) @ rotation(10).T + centre + 2
        fit = model.fit(image, start)
        panel.triplot(*fit.vertices.T[::-1], fit.simplices, color="gold", linewidth=0.4)
        panel.fill(*fit.landmarks.T[::-1], fill=False, color="gold", linewidth=1.3)
        panel.set_title(f"{method}: Dice {dice(fit.labels, truth):.2f}, {fit.folds} folds")
    first.fill(*start.T[::-1], fill=False, color="gold", linewidth=1.3)
    first.contour(truth, [0.5], colors="cyan", linewidths=1)
    first.set_title("The start (yellow) and the true outline (blue)")
    for panel in first, *panels:
        panel.imshow(image, cmap="gray")
        panel.set(xlim=centre[1] + np.array([-68, 68]), ylim=centre[0] + np.array([38, -34]))
        panel.set_axis_off()
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    picture = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB").quantize(128)
    picture.save(Path(__file__).parents[1] / "images" / "method.png", optimize=True)


if __name__ == "__main__":
    main()
