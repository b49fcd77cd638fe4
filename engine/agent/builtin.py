"""The built-in agent: a model that answers with actions until it says that it is done."""

from collections.abc import Callable

from ..models.records import Message, NoAnswer, OverBudget
from ..prompts import prompt
from ..records import Record
from ..targets.codebase import files_of
from ..workbench import Workbench
from .copy import Copy
from .records import Attempt, Changes, Goal
from .tools import Action, Tools

MAX_TURNS = 20
FILES_OPENED = 6
RECENT_MESSAGES = 8  # older tool output is cut, to bound the context of a long run
OLD_OUTPUT_CHARACTERS = 600
AGENT_MAX_TOKENS = 16_000


class _Turn(Record):
    actions: list[Action]
    done: bool
    summary: str
    conflict: list[str]


def work(
    bench: Workbench, goal: Goal, copy: Copy, task: str, feedback: str, test: Callable[[Changes], str]
) -> Attempt:
    tools = Tools(bench, goal, copy, test)
    present = [path for path in [*files_of(goal.targets), *copy.changes] if copy.read(path) is not None]
    files = {path: tools.read(path) for path in list(dict.fromkeys(present))[:FILES_OPENED]}
    request = prompt(
        "agent", "agent/work", "", max_tokens=AGENT_MAX_TOKENS, task=task, feedback=feedback, files=files
    )

    def attempt(summary: str, **ending: object) -> Attempt:
        return Attempt.model_validate(
            {"changes": copy.changes, "summary": summary, "dropped": tools.refused} | ending
        )

    messages = list(request.messages)
    for _ in range(MAX_TURNS):
        try:
            turn = bench.models.ask(request.model_copy(update={"messages": _bounded(messages)}), _Turn)
        except OverBudget as error:
            return attempt(str(error), out_of_budget=True, provisional=True)
        except NoAnswer as error:
            return attempt(str(error), provisional=True)
        results = [tools.use(action) for action in turn.actions]
        went_wrong = any(result.startswith("error: ") for result in results)
        if turn.conflict or not turn.actions or (turn.done and not went_wrong):
            return attempt(turn.summary, conflict=turn.conflict)
        report = "\n".join(
            f'<result tool="{action.tool}" path="{action.path}">\n{result}\n</result>'
            for action, result in zip(turn.actions, results, strict=True)
        )
        messages += [
            Message(role="assistant", text=turn.model_dump_json()),
            Message(role="user", text=report),
        ]
    return attempt(f"stopped after {MAX_TURNS} turns")


def _bounded(messages: list[Message]) -> list[Message]:
    def cut(message: Message) -> Message:
        is_long_output = message.role == "user" and len(message.text) > OLD_OUTPUT_CHARACTERS
        return (
            Message(role="user", text=f"{message.text[:OLD_OUTPUT_CHARACTERS]}\n[cut]")
            if is_long_output
            else message
        )

    old = max(len(messages) - RECENT_MESSAGES, 1)
    return [messages[0], *map(cut, messages[1:old]), *messages[old:]]
