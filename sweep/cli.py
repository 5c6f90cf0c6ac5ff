"""The command line."""

import os
import shlex
import signal
import sqlite3
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import NoReturn

from .config.cells import expand
from .config.composer import Composer
from .config.settings import redact
from .core.errors import InputError
from .terminal import make_console, print_results

DONE, FAILED, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see --help")


def main(argv: Sequence[str] | None = None) -> int:
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # the cores belong to the workers
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    errors = make_console(stderr=True)
    try:
        return _dispatch(list(sys.argv[1:] if argv is None else argv))
    except InputError as error:
        errors.print(f"error: {redact(str(error))}", style="red")
        return BAD_INPUT
    except (OSError, sqlite3.Error) as error:
        errors.print(f"error: {redact(str(error))}. Finished work is kept.", style="red")
        return FAILED
    except KeyboardInterrupt:
        errors.print("Interrupted. The same command goes on from what had finished.")
        return INTERRUPTED


def _dispatch(argv: list[str]) -> int:
    parser = Parser(prog="sweep", add_help=False, allow_abbrev=False)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("-m", "--multirun", action="store_true")
    parser.add_argument("-h", "--help", action="store_true")
    parser.add_argument("-c", "--cfg", choices=["job"])
    parser.add_argument("--resolve", action="store_true")  # Hydra's flag; --cfg always resolves
    parser.add_argument("-cd", "--config-dir")
    arguments = parser.parse_intermixed_args(argv)
    composer = Composer(arguments.config_dir)
    if arguments.help or arguments.overrides == ["list"]:
        from .catalogue import print_help, print_options

        (print_help if arguments.help else print_options)(make_console(), composer)
        return DONE
    return _sweep(composer, arguments, f"python -m sweep {shlex.join(argv)}")


def _sweep(composer: Composer, arguments: Namespace, command: str) -> int:
    settings, configs = expand(composer, arguments.overrides, arguments.multirun)
    console = make_console()
    if arguments.cfg:
        from .config.render import render

        console.print(render(settings, configs), end="")
        return DONE

    from .session import prepare, run_sweep

    if settings.dry_run:
        from .workload import workload

        console.print(workload(prepare(configs, console), settings.home))
        return DONE

    outcome = run_sweep(settings, configs, command, console)
    print_results(console, outcome.results)
    console.print(f"\nTables: {outcome.out}")
    journal = shlex.quote(str(settings.home / "optuna.log"))
    if arguments.multirun:
        console.print(f"Next: optuna-dashboard {journal}")
    else:
        console.print(f"Next, to tune: {redact(command)} -m")
    for service, problem in outcome.problems.items():
        make_console(stderr=True).print(
            f"error: {service} is missing records: {redact(problem)}. "
            "The results are stored, and the same command fills them in.",
            style="red",
        )
    failed = outcome.problems or any(result.status == "failed" for result in outcome.results)
    return FAILED if failed else DONE
