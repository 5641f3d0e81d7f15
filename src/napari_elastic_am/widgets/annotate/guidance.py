"""The words that tell the user where the annotation stands, and what to do next."""

from collections import Counter

from ...workflows.editing.draft import Draft
from ...workflows.editing.editor import Editor
from .session import Session

KEYS = """N, B: next, previous. Enter: accept. F: fit.
Ctrl+Z, Ctrl+Shift+Z: undo, redo."""
MORE_KEYS = """Shift+drag: move one point alone.
Right-click: release a pin. R: release all.
M or Delete: the point under the pointer is missing.
Ctrl+drag, or Shift+arrows: move all.
Ctrl+Shift+drag: turn and resize all.
[ and ]: turn. - and =: resize.
E: space evenly. U: go to the least sure image."""


def next_step(session: Session, draft: Draft | None, to_click: str) -> str:
    if session.is_reading and not draft:
        return "Reading…"
    if (editor := session.editor) is None:
        return "Make a template, which says what points every image gets."
    if draft is None:
        return "Choose another image."
    if draft.status == "rejected":
        return "This image is left out. Accept it to bring it back."
    if draft.status == "accepted":
        if not editor.waiting():
            return "Every image is done. Export the landmarks in Project, or Build a model."
        return "Accepted. A drag moves one point. Release the pins to have them fitted."
    if to_click:
        return f"Click where {to_click} belongs, as the guide shows."
    if draft.status == "untouched":
        if editor.is_guide(editor.sheet.place):
            return "The template was made on this image. Check its points, and Accept."
        if draft.fit:
            return "Nothing was found here. Drag two points far apart to their places, or Reject."
        if session.is_learning:
            return "Learning… This image will be fitted in a moment."
    return "Drag the worst point to its place, and the rest follow. Then Accept."


def tally(editor: Editor, is_learning: bool) -> str:
    counts = sorted(Counter(editor.statuses.values()).items())
    text = ", ".join(f"{count} {status}" for status, count in counts)
    return f"{text}.{' Learning…' if is_learning else ''}"


def state(draft: Draft) -> str:
    who = f" by {draft.by}" if draft.by else ""
    when = f"{who}, {draft.when.astimezone():%Y-%m-%d %H:%M}" if draft.when else ""
    counts = {"pinned": draft.pins if draft.free else (), "missing": draft.missing}
    parts = [f" {len(own)} {word}." for word, own in counts.items() if own]
    unmet = " Some pins would fold the mesh." if draft.fit and draft.fit.unmet_pins else ""
    return f"{draft.status.capitalize()}{when}.{''.join(parts)}{unmet}"
