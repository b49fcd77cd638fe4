"""What goes to a model, what is recorded of it, and how it can fail."""

from datetime import datetime
from typing import Literal, get_args

from ..errors import InfrastructureError, SpecloopError
from ..records import Record

Role = Literal["splitter", "tester", "critic", "alternative", "mutator", "judge", "agent"]
ROLES: tuple[Role, ...] = get_args(Role)


class ModelError(InfrastructureError):
    """The model cannot be reached or used at all: the run stops."""


class NoAnswer(SpecloopError):
    """This request got no usable answer: refused, too long, or malformed every time. The run goes on."""


class NotRecorded(NoAnswer):
    """A replayed recording holds no answer to this request."""


class OverBudget(SpecloopError):
    """The next call could pass the cap."""


class Message(Record):
    role: Literal["user", "assistant"]
    text: str


class Prompt(Record):
    role: Role
    step: str
    """What the call is for, such as "write_tests"."""
    subject: str = ""
    """What it is about, such as "spec.md#R3". Recorded, but neither sent nor part of any key."""
    system: str
    """The part that many calls share, and that vendors are asked to cache."""
    messages: list[Message]
    max_tokens: int = 8000


class Budget(Record):
    dollars: float = 5.0
    tokens: int = 2_000_000


class ModelCall(Record):
    """One request and its reply, usable or not."""

    key: str
    prompt: Prompt
    model: str
    reply: str
    outcome: Literal["ok", "malformed", "cut_off", "refused"]
    cached: bool
    """Answered from specloop's own cache: nothing was sent or paid."""
    input_tokens: int
    """All of them, those read from and written to the vendor's prompt cache included."""
    output_tokens: int
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cost_usd: float | None
    """None where the model's price is unknown."""
    started_at: datetime
    seconds: float
