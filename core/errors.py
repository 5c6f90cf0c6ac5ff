"""Every error that sweep raises on purpose."""


class SweepError(Exception):
    """The root of sweep's errors. The message is complete without a traceback."""


class InputError(SweepError, ValueError):
    """Bad data or configuration. The message names the cause and the remedy."""


class Unsuitable(SweepError, ValueError):
    """The method makes no sense on these features. A cell with no other outcome is skipped."""


class Unsavable(SweepError):
    """A fitted estimator cannot be stored without code. Its cell keeps its scores."""


class TrainingFailed(SweepError):
    """Training diverged or collapsed, so there is no accuracy to report."""
