"""Classifiers that go wrong for real, for as long as the file that TROUBLE names exists."""

import os
from pathlib import Path

import numpy as np
from likeness import likeness

from sweep.core.classifiers import Classifier


class Troubled(Classifier):
    def __init__(self, trouble="raises", size=1):
        self.trouble = trouble
        self.size = size

    def _fit(self, X, codes):
        self.means_ = np.array([X[codes == code].mean(axis=0).ravel() for code in np.unique(codes)])
        if not Path(os.environ["TROUBLE"]).exists():
            return
        if self.trouble == "raises" or (self.trouble == "sometimes" and self.size > 1):
            raise RuntimeError("the method is broken")
        if self.trouble == "undefined":
            self.means_ *= np.nan
        if self.trouble == "allocates":
            np.empty(2**50)
        if self.trouble == "crashes":
            os.abort()

    def _scores(self, X):
        return likeness(X, self.means_)
