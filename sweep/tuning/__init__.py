"""Studies: Optuna proposes candidates, and a journal shows them. No other package touches it."""

import optuna

optuna.logging.set_verbosity(optuna.logging.ERROR)
