"""Answers kept as files and found by what was asked, so that a run can be repeated with no model."""

import re
from pathlib import Path

from pydantic import ValidationError

from ..base.errors import InputError
from ..base.files import write_atomically
from ..base.records import digest
from ..base.settings import ROLES
from ..core.calls import Answer, NotRecorded, Role
from .backend import Request
from .schema import field_names

KEY_LENGTH = 16


def record(folder: Path, request: Request, answer: Answer) -> None:
    prompt = request.prompt
    step = re.sub(r"[^\w-]", "_", prompt.step)
    try:
        write_atomically(
            folder / prompt.role / f"{step}-{_key(request)}.json", answer.model_dump_json(indent=2) + "\n"
        )
    except OSError as error:
        raise InputError(f"cannot record to {folder}: {error.strerror}") from None


class Recording:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._answers = {role: _read(folder / role) for role in ROLES}
        if not any(self._answers.values()):
            problem = "holds no recorded answers" if folder.is_dir() else "is not a folder"
            raise InputError(f"replay: {folder} {problem}; make a recording with --record DIR")

    def identity(self, role: Role) -> str:
        return f"replay:{digest(self._answers[role])[:KEY_LENGTH]}"

    def answer(self, request: Request) -> Answer:
        prompt = request.prompt
        found = self._answers[prompt.role].get(_key(request))
        if found is None:
            raise NotRecorded(
                f"the recording in {self._folder} has no answer to this {prompt.step} request;"
                " a live --model can give one"
            )
        return found


def _key(request: Request) -> str:
    prompt = request.prompt
    messages = [(message.role, message.transcript) for message in prompt.messages]
    tools = [(tool.name, tool.description, field_names(tool.parameters)) for tool in prompt.tools]
    fields = field_names(request.reply.model_json_schema()) if request.reply else tools
    return digest(prompt.role, prompt.system, messages, fields, request.more_room)[:KEY_LENGTH]


def _read(folder: Path) -> dict[str, Answer]:
    answers = {}
    for path in sorted(folder.glob(f"[!.]*-{'[0-9a-f]' * KEY_LENGTH}.json")):
        try:
            answers[path.stem[-KEY_LENGTH:]] = Answer.model_validate_json(
                path.read_text(encoding="utf-8-sig")
            )
        except (OSError, UnicodeError, ValidationError):
            raise InputError(f"replay: {path} is not a recorded answer; restore or delete it") from None
    return answers
