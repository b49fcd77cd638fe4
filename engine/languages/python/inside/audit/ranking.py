"""Which tests to try first on a mutant."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import Any

from ..forks import Run

Order = dict[str, Any]
"""One mutant to try."""

SHARE_OF_SUITE = 0.15  # past this, the whole suite is the better bet, since it also settles a survivor
COMMON_WORD = 20  # a word in more ids than this says nothing


class Ranking:
    def __init__(self, tests: list[dict[str, Any]], flaky: list[str]) -> None:
        self._tests = tests
        self._numbers = {test["id"]: number for number, test in enumerate(tests)}
        self._budget = SHARE_OF_SUITE * sum(test["cpu"] for test in tests)
        self._kills: dict[tuple[str, object], Counter[int]] = defaultdict(Counter)
        self._barred = {
            number for number, test in enumerate(tests) if test["inherits"] or test["id"] in flaky
        }
        # Focused tests first, and one case for each path through the code before a second for any.
        alike: Counter[tuple[str, str]] = Counter()
        rank = {}
        for number, test in enumerate(tests):
            kind = (test["id"].partition("[")[0], test["path_taken"])
            alike[kind] += 1
            rank[number] = (test["unseen"], alike[kind], test["lines_run"], test["cpu"])
        self._by_focus = sorted(rank, key=rank.__getitem__)

    def likeliest(self, order: Order) -> list[str]:
        reaching = int(order["tests"], 16)
        on_line, *wider = (
            [number for number, _ in self._kills[each].most_common()] for each in _places(order)
        )
        nearby = [number for killers in wider for number in killers]
        named = self._named_after(order.get("words", []))
        chosen, spent = [], 0.0
        for number in dict.fromkeys([*on_line, *named, *nearby, *self._by_focus]) if reaching else ():
            if reaching >> number & 1 and number not in self._barred:
                spent += self._tests[number]["cpu"]
                if chosen and spent > self._budget:
                    break
                chosen.append(self._tests[number]["id"])
        return chosen

    def _named_after(self, words: list[str]) -> list[int]:
        """An entry of a table is usually tested by a case that has its text in its id."""
        ids = [test["id"].partition("::")[2].lower() for test in self._tests] if words else []
        matches = ([number for number, name in enumerate(ids) if word in name] for word in words)
        return [number for found in sorted(matches, key=len) if len(found) <= COMMON_WORD for number in found]

    def learn(self, order: Order, run: Run) -> None:
        if run["outcome"] == "failed" and run["test"] in self._numbers:
            for place in _places(order):
                self._kills[place][self._numbers[run["test"]]] += 1

    def bar(self, test: str) -> None:
        self._barred.add(self._numbers[test])


def _places(order: Order) -> list[tuple[str, object]]:
    return [(order.get("path", ""), order.get(scale)) for scale in ("line", "symbol", "path")]
