"""What a sweep prints when it ends: a ranked table for each dataset and protocol."""

from collections.abc import Sequence

from rich.console import Console
from rich.table import Table

from .tracking.records import Result

FLAT_WARNING = "* chosen on the test folds (tune=flat), so optimistic"


def make_console(stderr: bool = False) -> Console:
    """Users' text is never read as markup, and piped lines are never folded."""
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)
    if not console.is_terminal:
        console.width = 10_000
    return console


def plain_table(*columns: str) -> Table:
    """A borderless table. A column whose name starts with > is aligned right."""
    table = Table(box=None, pad_edge=False, header_style="bold")
    for name in columns:
        right = name.startswith(">")
        table.add_column(name.lstrip(">"), justify="right" if right else "left", overflow="fold")
    return table


def print_results(console: Console, results: Sequence[Result]) -> None:
    rankings: dict[object, list[Result]] = {}
    for result in results:
        if result.status == "ok":
            cell = result.cell
            rankings.setdefault((cell.data, cell.splits, cell.tune == "flat"), []).append(result)
    for ranking in rankings.values():
        _print_ranking(console, sorted(ranking, key=lambda r: (-r.accuracy, r.features)))
    if others := [result for result in results if result.status != "ok"]:
        console.print()
        for result in others:
            style = "red" if result.status == "failed" else "dim"
            console.print(f"{result.status}: {result.cell.name}: {result.reason}", style=style)


def _print_ranking(console: Console, ranking: Sequence[Result]) -> None:
    cell, flat = ranking[0].cell, ranking[0].cell.tune == "flat"
    data = f"{cell.dataset} (generated faces)" if cell.generated else cell.dataset
    folds = len(ranking[0].folds)
    console.print(f"\n{data}, {cell.protocol}, {folds} fold{'s' * (folds > 1)}", style="bold")
    table = plain_table("method", ">accuracy", ">spread", ">features", ">train ms", ">test ms", "")
    for result in ranking:
        table.add_row(
            result.cell.method,
            f"{result.accuracy:.2%}{'*' * flat}",
            "" if result.spread is None else f"{result.spread:.2%}",
            result.shape,
            f"{result.train_ms_per_image:.3f}",
            f"{result.test_ms_per_image:.3f}",
            " ".join(_setting(name, value) for name, value in result.chosen.items()),
        )
    table.columns[-1].header = "chosen" * any(result.chosen for result in ranking)
    console.print(table)
    if flat:
        console.print(FLAT_WARNING)


def _setting(name: str, value: object) -> str:
    return f"{name}={value:.4g}" if isinstance(value, float) else f"{name}={value}"
