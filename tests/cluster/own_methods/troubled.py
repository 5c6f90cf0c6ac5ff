"""A user's own classifiers, which no worker has installed. Each is K-NN with a quirk."""

import os
import signal
import time

import numpy as np
from troubled_gate import pass_gate

from sweep import KNN


class Gated(KNN):
    def _register(self, shape, y):
        pass_gate()
        return super()._register(shape, y)


class OnGPU(Gated):
    uses_gpu = True


class Crashing(KNN):
    def _register(self, shape, y):
        os.kill(os.getpid(), signal.SIGKILL)


class Greedy(KNN):
    def _register(self, shape, y):
        hoard = []
        for _ in range(60):  # 6 GB
            hoard.append(np.ones(100_000_000, np.uint8))
            time.sleep(0.05)
        time.sleep(30)
        raise RuntimeError("nothing stopped it")
