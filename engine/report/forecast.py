"""What a run would generate, and about what it would cost. No model is asked."""

import logging

from ..errors import InputError
from ..models.choice import DEFAULT_MODELS
from ..models.records import Budget, Spend
from ..options import Options
from ..records import Record
from ..session import Session, open_session
from ..spec.records import Requirement
from ..subject import Subject
from ..targets.groups import form_groups, locate_without_model, stopped_by
from ..validation.batches import form_batches
from ..validation.docket import Docket
from ..validation.spending import estimates


class Item(Record):
    requirement: Requirement
    why: str
    targets: list[str]
    tokens: int
    dollars: float


class Forecast(Record):
    items: list[Item]
    unchanged: int
    """Requirements that need no model."""
    models: list[str]
    model_assumed: bool
    cap: Budget
    problems: list[str]

    @property
    def tokens(self) -> int:
        return sum(item.tokens for item in self.items)

    @property
    def dollars(self) -> float:
        return sum(item.dollars for item in self.items)

    @property
    def fits(self) -> bool:
        return self.dollars <= self.cap.dollars and self.tokens <= self.cap.tokens


def forecast(subject: Subject) -> Forecast:
    is_assumed = subject.options.model_labels["tester"] == "none"
    if is_assumed:
        subject.options = Options(model=f"anthropic:{DEFAULT_MODELS['anthropic']}").over(subject.options)
    logging.getLogger("specloop.progress").info("Preparing the project's environment")
    with open_session(subject, lambda call: None, lambda trial, result: None) as session:
        dockets = subject.choice.among(_dockets(session), session.bench.code)
        pending = [each for each in dockets if each.needs_proof(session.bench) or each.needs_locating]
        pending.sort(key=lambda docket: docket.priority)
        form_batches([each for each in pending if not each.needs_locating], dockets)
        costs = estimates(session.bench.models, pending)
    return Forecast(
        items=[_item(docket, cost) for docket, cost in zip(pending, costs, strict=True)],
        unchanged=len(dockets) - len(pending),
        models=sorted(set(subject.options.model_labels.values()) - {"none"}),
        model_assumed=is_assumed,
        cap=subject.options.cap,
        problems=[
            *subject.problems,
            *dict.fromkeys(each.group.trouble for each in dockets if each.group.trouble),
        ],
    )


def _dockets(session: Session) -> list[Docket]:
    groups = []
    for inquiry in session.inquiries(implementing=False):
        try:
            groups += form_groups(
                session.bench, inquiry, locate_without_model(session.bench.code, inquiry)
            ).groups
        except InputError as error:
            groups += stopped_by(inquiry, error).groups
    return session.dockets(groups)


def _item(docket: Docket, cost: Spend) -> Item:
    why = (
        "not located yet"
        if docket.needs_locating
        else ("changed", "untested", "tests not proved")[docket.priority]
    )
    dollars = cost.dollars + cost.assumed_dollars
    return Item(
        requirement=docket.requirement,
        why=why,
        targets=docket.group.setting.targets,
        tokens=cost.tokens,
        dollars=dollars,
    )
