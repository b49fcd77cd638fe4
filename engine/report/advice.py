"""The one next step that would help most."""

from collections import Counter

from .outcome import Report

_WITH_OR_WITHOUT_A_MODEL = {
    "environment": "give the tests what they lack, or name an interpreter that has it with --python.",
    "budget": "run again to go on, or raise --budget.",
    "unstable": "make the flaky tests, or the code under them, deterministic.",
    "disputed": "read the failing tests: the code is wrong somewhere, or they are.",
    "stale": "bring the stale tests up to date, or accept a mere rewording with `specloop ack`.",
    "no_target": "name the code in the spec's `targets` setting.",
}
_WITHOUT_A_MODEL = "choose a model with --model, to have the code located, and tests written and proved."


def next_step(report: Report) -> str | None:
    verdicts = Counter(each.reason or each.verdict for each in report.verdicts)
    if report.agent and report.agent.patch and not (report.agent.applied or report.agent.branch):
        return "read the patch, and apply it with `git apply` in the project's folder."
    if verdicts["violated"]:
        return None if report.agent else "fix the code, or have `specloop implement` do it."
    if verdicts["ambiguous"]:
        return "settle the open questions in the spec."
    if verdicts["stale"]:
        return _WITH_OR_WITHOUT_A_MODEL["stale"]
    for cause, _ in verdicts.most_common():
        if (
            cause in ("no_test", "no_target", "passing", "no_sound_test")
            and report.models["tester"] == "none"
        ):
            return _WITHOUT_A_MODEL
        if cause == "no_sound_test":
            return "try a stronger model."
        if cause in _WITH_OR_WITHOUT_A_MODEL:
            return _WITH_OR_WITHOUT_A_MODEL[cause]
    return None
