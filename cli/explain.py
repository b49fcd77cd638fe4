"""specloop explain"""

from pathlib import Path

from ..engine.base.errors import ExitStatus
from ..flows.explain import explanations
from .output import print_json, printable
from .run_flags import Json, ProjectPath


def explain(id: str, path: ProjectPath = Path(), /, *, json: Json = False) -> ExitStatus:
    """Show one requirement's evidence: clauses, contract, tests, mutants and rulings.

    Parameters
    ----------
    id
        The requirement, as ID or SPEC#ID.
    """
    found = explanations(path, id)
    if json:
        print_json({"requirements": [explanation.as_json() for explanation in found]})
    else:
        print(printable("\n".join(explanation.as_text() for explanation in found)))
    return ExitStatus.OK
