"""Projections, as scikit-learn transformers on stacks of images."""

from .base import Identity, Projection
from .blocks import FuzzyWeightedTwoDPCA
from .fuzzy_fisher import CompleteFuzzyLDA, FuzzyKernelFisher
from .fuzzy_rough import FuzzyRoughTwoDPCA
from .pca import PCA
from .two_dimensional import FuzzyTwoDLDA, FuzzyTwoDPCA, TwoDFDA, TwoDPCA, TwoDSVD

__all__ = [
    "PCA",
    "CompleteFuzzyLDA",
    "FuzzyKernelFisher",
    "FuzzyRoughTwoDPCA",
    "FuzzyTwoDLDA",
    "FuzzyTwoDPCA",
    "FuzzyWeightedTwoDPCA",
    "Identity",
    "Projection",
    "TwoDFDA",
    "TwoDPCA",
    "TwoDSVD",
]
