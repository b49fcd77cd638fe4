"""Proves the requirements that need it, side by side, starting only those that the budget can finish."""

from typing import Any

from prefect.futures import PrefectFuture, as_completed

from ..engine.models.records import OverBudget, Spend
from ..engine.targets.groups import Group
from ..engine.validation.alternatives import STYLES, Alternative, KnownGood, known_good
from ..engine.validation.batches import form_batches, share_reviews
from ..engine.validation.docket import Docket
from ..engine.validation.exam import Exam
from ..engine.validation.recheck import Veterans
from ..engine.validation.records import Frozen, Setback
from ..engine.validation.spending import estimates
from ..engine.wording import count
from ..tasks import specs as tasks
from ..tasks.scope import Run, progress
from .prove import prove

DEFAULT_CONCURRENCY = 8
_OVER_BUDGET = Setback.of(OverBudget(), "")


class FanOut:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._bench = run.session.bench
        self._slots = run.session.subject.options.concurrency or DEFAULT_CONCURRENCY
        self._running: dict[PrefectFuture[Frozen | Setback], tuple[Docket, Spend]] = {}
        self._alternatives: dict[int, list[PrefectFuture[Alternative]]] = {}
        self._exam: Exam | None = None
        self._total = self._done = 0

    def prove_all(self, dockets: list[Docket]) -> None:
        pending = [docket for docket in dockets if docket.needs_proof(self._bench)]
        pending.sort(key=lambda docket: docket.priority)
        batches = form_batches(pending, dockets)
        if self._can_afford(sum(estimates(self._bench.models, pending), Spend())):
            share_reviews(batches)
        self._prove(pending)
        outdated = [
            each for each in dockets if each.outdated and each.can_be_proved(self._bench) and not each.setback
        ]
        for group in {id(docket.group): docket.group for docket in outdated}.values():
            self._prove(self._overruled(group, [docket for docket in outdated if docket.group is group]))
        for group in {id(docket.group): docket.group for docket in dockets}.values():
            for each in (future.result() for future in self._alternatives.get(id(group), [])):
                if each.variant and each.variant.files:
                    about = {
                        "spec": group.setting.spec.path,
                        "description": "rewrite" if each.is_rewrite else "blind",
                    }
                    self._run.recorder.variant(each.variant, kind="alternative", origin="model", **about)

    def _prove(self, dockets: list[Docket]) -> None:
        self._total += len(dockets)
        costs = estimates(self._bench.models, dockets)
        if dockets:
            total = sum(costs, Spend())
            dollars = total.dollars + total.assumed_dollars
            price = f"${dollars:.2f}" if dollars else f"{total.tokens:,} tokens"
            progress.info(
                "Writing and validating tests for %s, for about %s", count(len(dockets), "requirement"), price
            )
        for docket, cost in zip(dockets, costs, strict=True):
            while self._running and (len(self._running) >= self._slots or not self._can_afford(cost)):
                self._collect_one()
            if self._can_afford(cost) and (exam := self._examined_judge()):
                scope = self._run.on(docket.assignment, docket.requirement.spec, docket.requirement.id)
                alternatives: Any = self._alternatives_for(docket.group)  # Prefect resolves the futures
                self._running[prove.submit(scope, alternatives, exam)] = (docket, cost)
            else:
                docket.setback = _OVER_BUDGET
        while self._running:
            self._collect_one()

    def _can_afford(self, cost: Spend) -> bool:
        return self._bench.models.can_afford(sum((each for _, each in self._running.values()), cost))

    def _collect_one(self) -> None:
        future = next(as_completed(list(self._running)))
        docket, _ = self._running.pop(future)
        for alternative in self._alternatives[id(docket.group)]:
            alternative.result()  # raises the cause, which the task that waited for it does not know
        result = future.result()
        if isinstance(result, Setback):
            docket.setback = result
        else:
            docket.accept(result)
            self._run.session.shelf.remember(result)
        self._done += 1
        label = self._run.on(docket.assignment, docket.requirement.spec, docket.requirement.id).label
        progress.info("[%d/%d] %s: %s", self._done, self._total, label, docket.headline)

    def _examined_judge(self) -> Exam | None:
        if self._exam is None:
            try:
                self._exam = tasks.examine_judge(self._run.on(Exam()))
            except OverBudget:
                return None
            if self._exam.failed:
                self._run.session.subject.notes.append(f"No ruling counts in this run: {self._exam.failed}.")
        return self._exam

    def _alternatives_for(self, group: Group) -> list[PrefectFuture[Alternative]]:
        if id(group) not in self._alternatives:
            scope = self._run.on(group.setting, group.setting.spec.path)
            self._alternatives[id(group)] = [tasks.write_alternative.submit(scope, style) for style in STYLES]
            if not group.unwritten:
                self._alternatives[id(group)].append(tasks.rewrite_project.submit(scope))
        return self._alternatives[id(group)]

    def _overruled(self, group: Group, dockets: list[Docket]) -> list[Docket]:
        good = known_good(
            self._bench.code, group.setting, [each.result() for each in self._alternatives_for(group)]
        )
        if not isinstance(good, KnownGood):
            return []
        overruled = tasks.recheck_frozen_tests(
            self._run.on(Veterans.of(dockets), group.setting.spec.path), good
        )
        for docket in dockets:
            docket.note_recheck(overruled=docket.requirement.id in overruled.ids)
        return [docket for docket in dockets if docket.frozen is None]
