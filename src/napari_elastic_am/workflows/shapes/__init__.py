"""Shape space and statistics. `Space` aligns, and each analysis is a function of one."""

from . import (
    appearance,
    averages,
    classifying,
    covariation,
    hypotheses,
    maps,
    overview,
    pictures,
    walks,
)
from .result import Result
from .space import Space

__all__ = ["Result", "ShapeSpace"]


class ShapeSpace(Space):
    __doc__ = Space.__doc__

    stats = overview.stats
    pca = pictures.pca
    anova = hypotheses.anova
    pairwise = hypotheses.pairwise
    disparity = hypotheses.disparity
    compare = hypotheses.compare
    t_tests = hypotheses.t_tests
    strain_map = maps.strain_map
    thickness = maps.thickness
    classify = classifying.classify
    allometry = covariation.allometry
    pls = covariation.pls
    asymmetry = covariation.asymmetry

    plot = pictures.plot
    effects = pictures.effects
    template_figure = pictures.template_figure
    group_means = pictures.group_means
    distributions = pictures.distributions
    difference = pictures.difference
    movie = walks.movie
    appearance = appearance.appearance
    add_group_means = averages.add_group_means
