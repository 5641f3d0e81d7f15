"""What the Project widget says."""

from ...project import Specimen
from ...project.overview import Contents
from ...workflows.workspace import Workspace


def next_step(workspace: Workspace, contents: Contents) -> str:
    if workspace.project is None:
        return "Make a project with New, or open one. You can also drop its folder here."
    if not contents.specimens:
        return "Import images, or drop them here. They are copied, and never changed."
    if contents.overview is None:
        return "Import landmarks or masks, or make a template in the Template widget."
    if "accepted" not in contents.overview.statuses.values():
        return "Annotate a few specimens in the Annotate widget."
    return "Process the images below, or go on to annotate or build a model."


def specimen_summary(record: Specimen | None) -> str:
    if record is None:
        return ""
    state = record.state
    size = "No image"
    if state.shape:
        size = " × ".join(map(str, (*record.stack_shape, *state.shape)[::-1])) + " pixels"
    if not state.spacing:
        return f"{size}, with no pixel size."
    pixel = " × ".join(dict.fromkeys(f"{each:.4g}" for each in state.spacing[::-1]))
    return f"{size}, {pixel} {state.unit or 'units'} a pixel."
