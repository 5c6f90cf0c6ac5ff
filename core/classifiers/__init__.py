"""Classifiers, as scikit-learn estimators on feature matrices or vectors."""

from .base import Classifier, ProductClassifier, StagedClassifier
from .cma import CMA
from .forest import RandomForest
from .neighbours import KNN, FuzzyKNN
from .networks import CNN, AMSoftmax
from .svm import SVM

__all__ = [
    "CMA",
    "CNN",
    "KNN",
    "SVM",
    "AMSoftmax",
    "Classifier",
    "FuzzyKNN",
    "ProductClassifier",
    "RandomForest",
    "StagedClassifier",
]
