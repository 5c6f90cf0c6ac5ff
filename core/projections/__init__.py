"""Projections, as scikit-learn transformers on stacks of images."""

from .base import Identity, Projection
from .two_dimensional import FuzzyTwoDPCA, TwoDFDA, TwoDPCA, TwoDSVD

__all__ = ["FuzzyTwoDPCA", "Identity", "Projection", "TwoDFDA", "TwoDPCA", "TwoDSVD"]
