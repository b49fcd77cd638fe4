"""Random branches and merges, against a model that knows what each test was written for."""

import os
import random
import shutil

import pytest

WORDS = ["cart total", "order state", "invoice number", "coupon expiry", "refund window", "parcel weight"]
SEEDS = range(int(os.environ.get("SPECLOOP_HISTORY_SEEDS", "4")))
KIRO = ".kiro/specs/shop/requirements.md"


class Model:
    """By requirement: its limit today, and the limit and id that its test saw. Each value has a serial."""

    def __init__(self, order, limits, tests):
        self.order, self.limits, self.tests = order, limits, tests

    def copy(self):
        return Model(list(self.order), dict(self.limits), dict(self.tests))

    def label(self, name):
        return f"1.{self.order.index(name) + 1}"

    def files(self, repo):
        criteria = [f"THE {name} SHALL keep the {name} under {self.limits[name]}" for name in self.order]
        functions = [
            f'def test_{name.split()[0]}():\n    "Requirements {label}"\n    assert {serial}\n'
            for name, (serial, _, label) in sorted(self.tests.items())
        ]
        return {KIRO: repo.kiro(*criteria), "test_shop.py": "\n".join(functions)}

    def step(self, chance, serial):
        name, action = chance.choice(WORDS), chance.choice(["reword", "test", "shuffle"])
        if action == "reword":
            self.limits[name] = serial
        elif action == "test":
            self.tests[name] = (serial, self.limits[name], self.label(name))
        else:
            chance.shuffle(self.order)

    def merge(self, other):
        """The later edit of each thing wins."""
        self.limits = {name: max(limit, other.limits[name]) for name, limit in self.limits.items()}
        self.tests = {
            name: max(self.tests.get(name, ()), other.tests.get(name, ()))
            for name in self.tests | other.tests
        }


@pytest.mark.parametrize("seed", SEEDS)
def test_each_test_is_linked_and_stale_as_the_model_says(repo, seed):
    chance = random.Random(seed)
    models = {"main": Model(list(WORDS), dict.fromkeys(WORDS, 100), {})}
    repo.commit(models["main"].files(repo))
    repo.git("branch", "side")
    models["side"] = models["main"].copy()
    for serial in range(101, 125):
        branch, other = chance.sample(sorted(models), 2)
        repo.git("switch", "-q", branch)
        if chance.random() < 0.25:
            repo.git("merge", "-q", "--no-ff", "--no-commit", "-s", "ours", other)
            models[branch].merge(models[other])
        else:
            models[branch].step(chance, serial)
        model = models[branch]
        repo.commit(model.files(repo))
        if chance.random() < 0.3 or serial == 124:
            assert {
                each.node_id.partition("::test_")[2]: (each.requirement_id, each.stale)
                for each in repo.facts().cited
            } == {
                name.split()[0]: (model.label(name), seen != model.limits[name])
                for name, (_, seen, _) in model.tests.items()
            }
    in_steps = repo.json("lag"), repo.json("drift")
    shutil.rmtree(repo.home)
    assert (repo.json("lag"), repo.json("drift")) == in_steps
    assert sum(each["change"] in ("added", "removed") for each in in_steps[1]["changes"]) == len(WORDS)
