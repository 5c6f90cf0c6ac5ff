"""Studies: Optuna proposes candidates, and a journal shows them. No other package touches it."""
