"""One module per command. Each has a `main` that returns the exit status."""

DONE, FAILED, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130
