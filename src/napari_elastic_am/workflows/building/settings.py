"""What to build."""

from typing import Literal

from pydantic import Field

from ...backend.models.linear import Removed
from ...project.shelf import Part


class BuildSettings(Part, frozen=True, extra="forbid"):
    """The options of `build_model`.

    Attributes
    ----------
    appearance
        Components of whole textures, of each triangle's patch, or of wavelet coefficients.
    pixels, colour
        How many pixels a texture has, and whether those of colour images keep their colour.
    coefficients
        For wavelets: how many coefficients are kept, as a share of a texture's values.
    scale, rotate, translate
        What alignment removes. Without `scale`, the model is allometric.
    in_context
        Whether the points outside the point set stay in the model, held at their mean.
    fitting
        Whether the model also learns to fit images.
    """

    appearance: Literal["pixels", "patches", "wavelets", "none"] = "pixels"
    pixels: int = Field(default=20_000, ge=200, le=1_000_000)
    colour: bool = True
    coefficients: float = Field(default=0.1, gt=0, le=1)
    scale: bool = True
    rotate: bool = True
    translate: bool = True
    in_context: bool = False
    fitting: bool = True

    @property
    def removed(self) -> Removed:
        return Removed(self.scale, self.rotate, self.translate)
