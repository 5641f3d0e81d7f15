"""What kind of model to train, and the named choices."""

from __future__ import annotations

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Scale = Annotated[int, Field(ge=16, le=512)]


class Settings(BaseModel):
    """The parts of a model. The defaults are those of the method "eam".

    Attributes
    ----------
    prior
        What keeps the shape plausible: the strain of each triangle, or principal components.
    optimiser
        "gauss-newton" minimises whitened residuals under a prior of learned strength. "l-bfgs" and
        "cootes", the learned linear update, take the paper's objectives and the fields below.
    channels
        Locally normalised contrast and edges, or the standardised intensities themselves.
    scales
        How many pixels across the object is in each stage, coarse to fine.
    context
        Whether the texture includes a margin around the landmarks.
    learned
        Whether a small network, trained on the same images, places the landmarks last.
    strain_order
        The m of the strain Eₘ. 0 is the Hencky strain.
    scale_filter
        Whether the elastic energy ignores the mesh's overall size.
    similarity_first
        Whether a first stage only moves, turns and resizes the mesh.
    variance
        The share of variance that each principal component model keeps.
    bound
        How many standard deviations each parameter may stray.
    parameter_weight, elastic_weight
        The paper's α₁ and α₂, against the mean squared residual.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    prior: Literal["elastic", "linear"] = "elastic"
    optimiser: Literal["gauss-newton", "l-bfgs", "cootes"] = "gauss-newton"
    channels: Literal["edges", "grey", "colour"] = "edges"
    scales: tuple[Scale, ...] = Field(default=(32, 64, 128), min_length=1, max_length=8)
    context: bool = True
    learned: bool = True
    strain_order: float = Field(default=0.0, ge=-2, le=2)
    scale_filter: bool = True
    similarity_first: bool = False
    variance: float = Field(default=0.95, gt=0, le=1)
    bound: float = Field(default=2.5, gt=0)
    parameter_weight: float = Field(default=0.0, ge=0)
    elastic_weight: float = Field(default=0.05, gt=0)

    @model_validator(mode="after")
    def _check_parts_fit(self) -> Self:
        if self.optimiser == "cootes" and self.prior != "linear":
            raise ValueError("Cootes's update needs the linear prior.")
        paper_only = self.strain_order != 0 or not self.scale_filter
        if paper_only and (self.prior, self.optimiser) != ("elastic", "l-bfgs"):
            raise ValueError("strain_order and scale_filter need the elastic prior and L-BFGS.")
        if self.similarity_first and self.optimiser != "l-bfgs":
            raise ValueError("similarity_first needs L-BFGS.")
        return self

    @property
    def description(self) -> str:
        """The nearest of the `METHODS`, and what differs from it: "paper-eam with bound=3.0"."""
        changes = {
            name: [f"{field}={value}" for field, value in self if value != getattr(preset, field)]
            for name, preset in METHODS.items()
        }
        name = min(changes, key=lambda name: len(changes[name]))
        return f"{name} with {', '.join(changes[name])}" if changes[name] else name


_PAPER = {
    "optimiser": "l-bfgs",
    "channels": "grey",
    "scales": (64,),
    "context": False,
    "learned": False,
    "similarity_first": True,
}

METHODS: dict[str, Settings] = {
    "eam": Settings(),
    "aam": Settings(prior="linear", variance=0.99),
    "paper-eam": Settings.model_validate(_PAPER),
    "paper-aam": Settings.model_validate(_PAPER | {"prior": "linear"}),
    "cootes-aam": Settings.model_validate(
        _PAPER | {"prior": "linear", "optimiser": "cootes", "similarity_first": False}
    ),
}
