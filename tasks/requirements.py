"""The stages of `verify`, in their order. `flows/verdicts.py` and `flows/prove.py` join them into a graph."""

from ..engine.audit.spec_score import score_spec
from ..engine.base.settings import ROLES
from ..engine.core import verdict
from ..engine.stages.locate import groups
from ..engine.stages.run import plan, run_tests
from ..engine.stages.validate import alternatives, calibration, prove, recheck
from .stage import Stage

locate = Stage("locate", groups.locate, "splitter")
read_interface = Stage("read interface", groups.form_groups)

calibrate_judge = Stage("calibrate judge", calibration.calibrate_judge, "judge")
write_alternative = Stage("write alternative", alternatives.write_alternative, "alternative")
rewrite_project = Stage("rewrite project", alternatives.rewrite_project, "mutator")
recheck_frozen_tests = Stage("recheck frozen tests", recheck.recheck_frozen_tests, is_cached=False)

split_requirements = Stage("split requirements", prove.split_requirements, "splitter", "judge", may_fail=True)
generate_tests = Stage("generate tests", prove.generate_tests, "tester", may_fail=True)
validate_with_alternatives = Stage(
    "validate with alternatives",
    prove.validate_with_alternatives,
    "splitter",
    "tester",
    "critic",
    "judge",
    may_fail=True,
)
validate_with_mutants = Stage("validate with mutants", prove.validate_with_mutants, *ROLES, may_fail=True)

plan_tests = Stage("plan tests", plan.plan_tests, is_cached=False)
# Tests on the project run every time, since the clock moves when the tree does not.
# The trials on variants within that stage are cached.
run_in_the_sandbox = Stage("run in the sandbox", run_tests.run_tests, is_cached=False)
decide = Stage("decide", verdict.decide_verdicts, is_cached=False)
run_operator_mutants = Stage("run operator mutants", score_spec, is_cached=False)
