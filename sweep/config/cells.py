"""From a command's overrides to the configuration of each of its cells."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from inspect import signature
from itertools import product, zip_longest
from math import prod
from typing import Any

from ..core.candidate import locate
from ..core.errors import InputError
from ..core.limits import whole
from ..core.paths import typed_path
from ..own_code import make_importable
from .composer import (
    GROUPS,
    MOST_CELLS,
    TEXT_KEYS,
    Assignment,
    Composer,
    Config,
    Given,
    require,
    resolve,
)
from .settings import LIMITS, Settings
from .space import Dimension, Scalar, Space

RESERVED = ("_target_", "search", "about")
TUNABLE = ("projection.", "classifier.")


@dataclass(frozen=True)
class CellConfig:
    options: dict[str, str]  # for each group
    targets: dict[str, str]  # for each group but tune
    params: Config  # every value, under a name such as `classifier.C` or `seed`
    space: Space
    variant: Config  # the values that a comma list gave this cell
    held: tuple[Any, ...] = field(
        default=(), repr=False
    )  # data in memory, for the dataset's target

    def group(self, name: str) -> Config:
        prefix = f"{name}."
        return {k.removeprefix(prefix): v for k, v in self.params.items() if k.startswith(prefix)}


def expand(
    composer: Composer, given: Given, multirun: bool, presets: Sequence[Given] = ({},)
) -> tuple[Settings, list[CellConfig]]:
    """Check what was given, and make a cell of each combination of its comma lists.

    That is done once for each preset, whose options replace the given ones, and whose values
    apply where none was given.
    """
    given = {key: _split_paths(assignment, multirun) for key, assignment in given.items()}
    _check_sweeps(given, multirun)
    if not multirun:
        given["tune"] = Assignment("tune", ["none"])
    grids = [
        {g: (preset.get(g) or given[g]).values for g in GROUPS if g in preset or g in given}
        for preset in presets
    ]
    root, nodes = _compose(composer, grids)
    values = {key: assignment for key, assignment in given.items() if key not in GROUPS}
    _check_keys(values, nodes)

    cells: dict[str, CellConfig] = {}
    settings: Config = {}
    for preset, grid in zip(presets, grids, strict=True):
        for options in product(*(grid.get(group) or nodes[group] for group in GROUPS)):
            chosen = dict(zip(GROUPS, options, strict=True))
            base = root | {group: nodes[group][option] for group, option in chosen.items()}
            applied = preset | values
            if "custom" in nodes["dataset"] and chosen["dataset"] != "custom":
                applied.pop("dataset.path", None)  # named sets beside it keep their usual places
            for config, assigned, variant in _assign(base, applied):
                params = dict(_flatten(config))
                settings = {key: params.pop(key) for key in LIMITS}
                cell = _cell(chosen, config, params, assigned, variant)
                cells.setdefault(repr(cell), cell)
    return Settings.of(settings), list(cells.values())


def _split_paths(assignment: Assignment, multirun: bool) -> Assignment:
    """Under -m, `dataset.path=a,b` is two paths, unless something has that very name."""
    if multirun and assignment.key == "dataset.path" and len(assignment.values) == 1:
        path = assignment.values[0]
        if isinstance(path, str) and not typed_path(path).exists():
            return Assignment(assignment.key, path.split(","))
    return assignment


def _check_sweeps(given: Given, multirun: bool) -> None:
    for key, assignment in given.items():
        several = len(assignment.values) != 1
        if assignment.interval and not key.startswith(TUNABLE):
            raise InputError(f"only projection and classifier parameters are tuned, not {key}")
        if several and key in LIMITS:
            raise InputError(f"{key} takes one value for the whole sweep")
        tunes = key.startswith("tune.") or (key == "tune" and assignment.values != ["none"])
        if (several or tunes) and not multirun:
            raise InputError(f"what you gave for {key} needs a sweep: add -m")
    if (count := prod(len(a.values) or 1 for a in given.values())) > MOST_CELLS:
        raise InputError(f"{count:,} cells are past the limit of {MOST_CELLS:,}; sweep fewer")


def _compose(
    composer: Composer, grids: Sequence[dict[str, list[str]]]
) -> tuple[Config, dict[str, dict[str, Config]]]:
    """The top-level keys, and each chosen option's own. One composition serves every group."""
    choices = {
        group: list(dict.fromkeys(option for grid in grids for option in grid[group]))
        for group in grids[0]
    }
    nodes: dict[str, dict[str, Config]] = {group: {} for group in GROUPS}
    for options in list(zip_longest(*choices.values())) or [()]:
        wanted = {g: o or choices[g][0] for g, o in zip(choices, options, strict=True)}
        config, chosen = composer.compose(wanted)
        for group, option in chosen.items():
            nodes[group][option] = node = config.pop(group, None) or {}
            if group != "tune":
                _check_shape(f"{group}/{option}.yaml", node)
                make_importable(node["_target_"], composer.folder)
                node |= _searched_defaults(node)
    return config, nodes


def _check_shape(file: str, node: object) -> None:
    if not isinstance(node, dict) or not isinstance(node.get("_target_"), str):
        raise InputError(f"{file} needs a line such as `_target_: module.Class`")
    for key in ("search", "about"):
        if not isinstance(node.get(key) or {}, dict):
            raise InputError(f"under {key} in {file}, write indented `name: value` lines")


def _searched_defaults(node: Config) -> Config:
    """The constructor's own values for parameters that a file searches but does not give."""
    missing = [name for name in node.get("search") or {} if name not in node and "." not in name]
    with suppress(Exception):  # planning says what is wrong with a target
        declared = signature(locate(node["_target_"])).parameters if missing else {}
        values = {name: declared[name].default for name in missing if name in declared}
        return {name: value for name, value in values.items() if isinstance(value, Scalar)}
    return {}


def _check_keys(given: Given, nodes: dict[str, dict[str, Config]]) -> None:
    """A parameter is refused only when no cell has it."""
    keys = {
        group: sorted({k for node in options.values() for k, _ in _flatten({group: node})})
        for group, options in nodes.items()
    }
    readers = [name for name, node in nodes["dataset"].items() if "path" in node]
    if "dataset.path" in given and not readers:
        raise InputError("dataset.path needs a dataset that reads files: add dataset=custom")
    if "dataset.path" in given and len(readers) > 1 and "custom" not in readers:
        raise InputError(
            f"dataset.path cannot be {' and '.join(readers)} at once; choose one, as in "
            f"dataset={readers[0]}, or put each in a folder of its name under $SWEEP_DATA"
        )
    for key, assignment in given.items():
        group, _, name = key.partition(".")
        if group not in GROUPS:
            require(key, [*GROUPS, "experiment", "seed", *LIMITS], f"there is no key {key!r}")
        elif not assignment.adds or name in RESERVED:
            require(key, keys[group], f"{group}={','.join(nodes[group])} has no key {name!r}")
        if assignment.interval and list(nodes["tune"]) == ["none"]:
            raise InputError(f"tune=none searches no interval; give {key} one value")


def _assign(base: Config, given: Given) -> Iterator[tuple[Config, Given, Config]]:
    """Each combination of the values that apply: its config, those assignments, and its variant."""
    present = dict(_flatten(base))
    assigned = {key: a for key, a in given.items() if key in present or a.adds}
    lists = {key: a.values for key, a in assigned.items() if a.values}
    for combination in product(*lists.values()):
        values = dict(zip(lists, combination, strict=True))
        literal = {key: value for key, value in values.items() if key in TEXT_KEYS}
        config = resolve(_updated(base, values | dict.fromkeys(literal)))
        variant = {key: value for key, value in values.items() if len(lists[key]) > 1}
        yield _updated(config, literal), assigned, variant


def _cell(
    options: dict[str, str],
    config: Config,
    params: Config,
    assigned: Given,
    variant: Config,
) -> CellConfig:
    whole(0).check("seed", params["seed"])
    if params["seed"] >= 2**32:
        raise InputError(f"seed must be below 2**32; got {params['seed']}")
    whole(1).check("tune.trials", params.get("tune.trials", 1))
    whole(1).or_none().check("tune.inner", params.get("tune.inner"))
    space = _space(config, params, assigned) if options["tune"] != "none" else {}
    if not space:
        options = options | {"tune": "none"}
        params = {key: value for key, value in params.items() if not key.startswith("tune.")}
        variant = {key: value for key, value in variant.items() if key in params}
    targets = {group: config[group]["_target_"] for group in GROUPS if group != "tune"}
    return CellConfig(options, targets, params, space, variant)


def _space(config: Config, params: Config, assigned: Given) -> Space:
    """What is tuned: the YAML files' spaces, less the values given, plus the intervals given."""
    space: Space = {}
    for group in ("projection", "classifier"):
        for name, declared in (config[group].get("search") or {}).items():
            if "." not in name:
                key = f"{group}.{name}"
                require(key, [k for k in params if k.startswith(group)], f"cannot search {key}")
                space[key] = Dimension.parse(key, declared)
            elif name in space:  # a costly classifier narrows the projection's space
                space[name] = space[name].narrowed(Dimension.parse(name, declared), params[name])
    for key, assignment in assigned.items():
        space.pop(key, None)
        if ends := assignment.interval:
            counts = not isinstance(params.get(key), float)
            if counts and all(float(ends[end]).is_integer() for end in ("low", "high")):
                ends = ends | {end: int(ends[end]) for end in ("low", "high")}
            space[key] = Dimension.parse(key, ends)
    possible = {
        key: dimension
        for key, dimension in space.items()
        if all(other in space or params.get(other) == v for other, v in dimension.when.items())
    }
    return dict(sorted(possible.items(), key=lambda item: bool(item[1].when)))


def _flatten(config: Config) -> Iterator[tuple[str, Any]]:
    for key, value in config.items():
        if isinstance(value, dict):
            yield from ((f"{key}.{k}", v) for k, v in value.items() if k not in RESERVED)
        else:
            yield key, value


def _updated(config: Config, values: Config) -> Config:
    """A copy with other values. A whole number for a real parameter means the same as 1.0."""
    config = deepcopy(config)
    for key, value in values.items():
        group, dot, name = key.partition(".")
        node, name = (config[group], name) if dot else (config, key)
        real = isinstance(node.get(name), float) and type(value) is int
        node[name] = float(value) if real else value
    return config
