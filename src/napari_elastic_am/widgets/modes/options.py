"""The Modes widget's lists and numbers."""

from ...workflows.building.priors import MOST_SPREAD
from ...workflows.building.stage import SIZES
from ..shape_space.analyses import field

CHANGES = {
    "No overlay": "none",
    "Arrows": "arrows",
    "Grid": "grid",
    "Strain map": "strain",
    "Area change": "area",
}
WALK = {
    "modes": field("Modes", 3, "How many modes a walk goes through.", min=1, max=100),
    "deviations": field("Deviations", 2.0, "How far to either side.", min=0.5, max=3, step=0.5),
    "step": field("Step", 0.2, "Deviations from frame to frame.", min=0.01, max=1, step=0.05),
    "size": field(
        "Picture size", 480, "A movie's longer side.", min=SIZES[0], max=SIZES[1], step=80
    ),
    "weight": field(
        "Image weight", 1.0, "How much of an image is mixed into the mean.", min=0, max=1, step=0.1
    ),
}
RECONSTRUCTION = {
    "components": field("Components", 0, "How many of shape and of appearance.", min=0, max=0),
    "step": field(
        "Quantise to σ", 0.0, "Round each parameter to this step. 0 is off.", max=4, step=0.25
    ),
}
DRAWS = {
    "spread": field(
        "Spread", 1.0, "A factor on the deviations of both.", min=0.5, max=MOST_SPREAD, step=0.5
    ),
    "count": field("Shapes", 40, "How many to draw from each. Four are shown.", min=4, max=1000),
}
HINTS = (
    "Move a slider, or press Walk. Each is labelled with its mode's share of the variance.",
    "Choose a specimen to see it beside its reconstruction, and their difference.",
    "Draw from the linear model (above) and the elastic prior (below). Folds come first, in red.",
    "See how compact, general and specific the model is, or compare kinds of appearance model.",
)
