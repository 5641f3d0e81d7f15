"""The settings that are folded away, by their names in `BuildSettings`."""

from ...workflows.building.settings import BuildSettings
from ..shape_space.analyses import field

USUAL = BuildSettings()
KINDS = {"Pixels": "pixels", "Triangle patches": "patches", "Wavelets": "wavelets", "None": "none"}
SETTINGS = {
    "appearance": field(
        "Appearance",
        USUAL.appearance,
        "Components of whole textures, of each triangle, or of wavelet coefficients.",
        choices=list(KINDS.items()),
    ),
    "pixels": field(
        "Texture pixels",
        USUAL.pixels,
        "The appearance's resolution.",
        min=200,
        max=10**6,
        step=5000,
    ),
    "coefficients": field(
        "Wavelet share",
        USUAL.coefficients,
        "The share of the wavelet coefficients that is kept.",
        min=0.01,
        max=1,
        step=0.05,
    ),
    "colour": field("Keep colour", USUAL.colour, "Untick this to model colour images in grey."),
    "scale": field("Remove size", USUAL.scale, "Untick this for an allometric model."),
    "rotate": field("Remove rotation", USUAL.rotate, "Turn specimens onto their mean."),
    "translate": field("Remove position", USUAL.translate, "Move specimens onto their mean."),
    "fitting": field("Learn to fit images", USUAL.fitting, "For Segment. It takes the longest."),
}
