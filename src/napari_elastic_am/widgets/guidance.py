"""The words that tell the user where things stand and what to do next."""

from collections import Counter

from ..layers.scene import Scene
from ..workflows.cohort.subjects import subject_of
from ..workflows.workspace import Workspace

COMPILING = "The first run after installing also compiles code, which can take a minute."


def about_job(space: Workspace) -> str:
    activity = space.activity
    return COMPILING if activity and (activity.done == 0 or activity.title == "Training") else ""


def next_step(scene: Scene) -> str:
    space = scene.workspace
    if space.picking:
        return "Click on the object in the image."
    if scene.image is None:
        if space.cohort:
            return "Choose a subject."
        return "Open an image, a stack or a study, or try File > Open Sample > Elastic AM."
    if space.segmentation is None or not (space.study or space.segmentation.results):
        if space.subject and space.cohort:
            if count := sum(subject.is_annotated for subject in space.cohort.subjects):
                return f"Outlined: {count} of {len(space.cohort.subjects)}. Outline more, or Train."
            return "Paint a few subjects in their Outlines layer, or choose Masks. Then Train."
        if scene.annotations is None:
            return "Annotate a few slices in a new Labels, Shapes or Points layer, or load a model."
        return f"Annotate a few slices in {scene.annotations.name}, then press Train or Track."
    result = space.result
    if result is None:
        if space.study is None:
            return "Outline this slice and Track it, or Train a model."
        if space.subject:
            return "Press Fit all to try the model on this subject, or Fit study."
        return "Press Fit slice to try the model here, or Fit all."
    if result.course and result.status != "doubtful":
        return "Correct a frame in a result layer, and its neighbours follow. Then Measure."
    if result.status == "absent":
        return "The structure does not reach this slice. If it does, Pick the object or paint it."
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
    return "Check the slices of lowest quality, correct them in a result layer, then Save."


def model_summary(space: Workspace) -> str:
    if space.study is None:
        return "No model yet"
    model, origin = space.study.model, "Model" if space.study.examples else "Loaded model"
    slices = "1 slice" if model.training_count == 1 else f"{model.training_count} slices"
    subjects = len({subject_of(example.stack) for example in space.study.examples})
    slices += f" of {subjects} subjects" if subjects > 1 else ""
    plane = f", {model.plane}" if model.plane else ""
    return "\n".join([f"{origin}: {slices}, {model.template.count} landmarks{plane}", *model.notes])


def results_summary(space: Workspace) -> str:
    results = space.segmentation.results.values() if space.segmentation else ()
    counts = Counter(result.status for result in results)
    return ", ".join(f"{n} {status}" for status, n in counts.most_common()) or "No results yet"
