"""One cell from plan to result: its studies, its outer folds and its saved model."""

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import asdict
from pathlib import Path
from typing import Any

from .core.candidate import Params
from .core.model import Model
from .core.outcomes import Failure
from .futures import abandon, together
from .keys import code_key, key
from .plan import Part, Plan
from .scorer import Scorer
from .tracking.files import atomic
from .tracking.records import Fold, Result, Trial
from .tuning.judge import Judge
from .tuning.study import run_study


class Evaluation:
    """`advance` is told of each trial, fold and model done, `plan.steps` in all."""

    def __init__(
        self, plan: Plan, scorer: Scorer, home: Path, advance: Callable[[int], None]
    ) -> None:
        self.plan, self._scorer, self._home, self._report = plan, scorer, home, advance
        self._steps_left = plan.steps
        self.winners: list[asyncio.Future[Params]] = []  # of `study`, as the schedule starts them
        self.trials: list[list[Trial]] = [[] for _ in plan.studies]  # so far, for each study

    async def study(self, index: int) -> Params:
        """Run one of the plan's studies, and return its winner."""

        def told(trial: Trial) -> None:
            self.trials[index].append(trial)
            self._advance()

        judge = Judge(self.plan, self.plan.studies[index], self._scorer)
        await run_study(self.plan, index, judge, told)
        return judge.winner(self.trials[index])

    async def result(self) -> Result:
        """Score each outer fold with its study's winner, and save the final study's."""
        plan, winners = self.plan, self.winners

        async def winner(index: int) -> Params:
            return await asyncio.shield(winners[index]) if winners else {}

        async def fold(index: int) -> Fold:
            own = index + 1 if plan.inner else 0
            params = await winner(own)
            return await self._fold(plan.outer[index], params, self.trials[own] if own else [])

        async def model() -> str:
            path = await self.model(await winner(0))
            self._advance()
            return path

        final = self.trials[0] if self.trials else []
        work: list[Coroutine[Any, Any, Any]] = [*map(fold, range(len(plan.outer))), model()]
        try:
            *folds, saved = await together(work)
        except Failure as failure:
            abandon(winners)
            self._advance(self._steps_left)
            status: Any = "skipped" if failure.unsuitable else "failed"
            return Result(plan.cell, status, failure.reason, trials=list(final))
        return Result(plan.cell, "ok", "", folds, final, await winner(0), saved)

    async def model(self, params: Params) -> str:
        """Fit on all images unless that is saved already. Returns a path within the workspace."""
        cell, faces, candidate = self.plan.cell, self.plan.faces, self.plan.defaults.update(params)
        code = [code_key(step.kind) for step in candidate.steps.values()]
        name = key(faces.digest, faces.people, asdict(faces.preprocessing), candidate, code)
        path = f"models/{cell.dataset}-{cell.projection}-{cell.classifier}-{name[:12]}"
        if not (self._home / path).exists():
            steps = await self._scorer.fit(Part.whole(faces), candidate)
            with atomic(self._home / path) as scratch:
                Model(faces.preprocessing, *steps, faces.people, faces.generated).save(scratch)
        return path

    def _advance(self, steps: int = 1) -> None:
        self._steps_left -= steps
        self._report(steps)

    async def _fold(self, part: Part, params: Params, trials: list[Trial]) -> Fold:
        candidate = self.plan.defaults.update(params)
        score = await self._scorer.score(part, candidate, by_axes=self.plan.tunes_size, timed=True)
        self._advance()
        return Fold(
            params=candidate.params,
            train_size=len(part.split.train),
            test=part.split.test.tolist(),
            truth=part.faces.labels[part.split.test].tolist(),
            predictions=score.predictions,
            ranks=score.ranks or [],
            shape=score.shape,
            train_seconds=score.train_seconds or 0.0,
            test_seconds=score.test_seconds or 0.0,
            trials=trials,
        )
