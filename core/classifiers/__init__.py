"""Classifiers, as scikit-learn estimators on feature matrices or vectors."""

from .base import Classifier, ProductClassifier, StagedClassifier
from .cma import CMA
from .neighbours import KNN
from .svm import SVM

__all__ = ["CMA", "KNN", "SVM", "Classifier", "ProductClassifier", "StagedClassifier"]
