"""The words that tell the user where things stand and what to do next."""

from collections import Counter

from ..layers.scene import Scene
from ..workflows.workspace import Workspace

COMPILING = "The first run after installing also compiles code, which can take a minute."


def next_step(scene: Scene) -> str:
    space = scene.workspace
    if space.activity:
        waiting = space.activity.done == 0 or space.activity.title == "Training"
        return f"{space.activity.title}… {COMPILING if waiting else ''}"
    if space.picking:
        return "Click on the object in the image."
    if scene.image is None:
        return "Open an image or a stack, or try File > Open Sample > Elastic AM."
    if space.segmentation is None:
        if scene.annotations is None:
            return "Annotate a few slices in a new Labels, Shapes or Points layer, or load a model."
        return f"Annotate a few slices in {scene.annotations.name}, then press Train."
    result = space.result
    if result is None:
        return "Press Fit slice to try the model here, or Fit all."
    if result.in_training:
        return "This slice is in the training set. Press Fit all to refit the others."
    if result.is_users:
        return "Refits keep this slice. Press Add to training to teach it to the model."
    if result.status == "doubtful":
        return "This fit is doubtful, and left out of the results. Accept it, or Pick the object."
    if result.status == "failed":
        return f"{result.problem or 'Nothing was found here.'} Pick the object, or paint it."
    if len(space.segmentation.results) < len(space.segmentation.stack.indices):
        return "Press Fit all for the other slices."
    return "Check the slices of lowest quality, correct them in a result layer, then export."


def model_summary(space: Workspace) -> str:
    if space.study is None:
        return "No model yet"
    model, origin = space.study.model, "Model" if space.study.examples else "Loaded model"
    slices = "1 slice" if model.training_count == 1 else f"{model.training_count} slices"
    return f"{origin}: {slices}, {model.template.count} landmarks"


def results_summary(space: Workspace) -> str:
    results = space.segmentation.results.values() if space.segmentation else ()
    counts = Counter(result.status for result in results)
    return ", ".join(f"{n} {status}" for status, n in counts.most_common()) or "No results yet"
