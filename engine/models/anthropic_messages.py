"""Anthropic's Messages API."""

import json
from collections import defaultdict
from itertools import groupby
from typing import Any

import anthropic

from ..core.calls import Ending, Message, Tokens, ToolCall
from .backend import Request
from .choice import Choice
from .http_model import HttpModel, Received

# Any other reason leaves a text that validation judges.
_ENDINGS: dict[str, Ending] = {
    "max_tokens": "cut_off",
    "refusal": "refused",
    "model_context_window_exceeded": "too_long",
    "schema_enforcement_failed": "malformed",
}
_CACHED = {"cache_control": {"type": "ephemeral"}}
_COUNTS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


class AnthropicMessages(HttpModel):
    format_parameter = "output_config"
    sdk_error = anthropic.APIError

    def __init__(self, choice: Choice) -> None:
        super().__init__(choice)
        self._client = anthropic.Anthropic(**self.client_options())
        self.withhold_vendors_headers(self._client)
        self._messages = self._client.messages

    def optional_parameters(self, request: Request) -> dict[str, Any]:
        if request.reply is None:
            return {}
        schema = anthropic.transform_schema(request.reply)
        return {"output_config": {"format": {"type": "json_schema", "schema": schema}}}

    def stream(self, request: Request, messages: list[Message], optional: dict[str, Any]) -> Received:
        prompt = request.prompt
        system: Any = [{"type": "text", "text": prompt.system, **_CACHED}]
        tools: Any = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            for tool in prompt.tools
        ]
        plain: Any = [{"role": message.role, "content": message.text} for message in messages]
        stream = self._messages.create(
            model=self.choice.name,
            system=system if prompt.system.strip() else anthropic.omit,
            messages=_turns(messages) if tools else plain,
            tools=tools or anthropic.omit,
            max_tokens=prompt.max_tokens,
            stream=True,
            **self._with_effort(optional),
        )
        received, blocks = Received(), _Blocks()
        counts: dict[str, int] = dict.fromkeys(_COUNTS, 0)
        for event in self.events(stream):
            if event.type == "message_start":
                _update(counts, event.message.usage)
            elif event.type == "content_block_start":
                blocks.start(event.index, event.content_block.to_dict(warnings=False))
            elif event.type == "content_block_delta":
                blocks.extend(event.index, event.delta.to_dict(warnings=False))
                received.text += event.delta.text if event.delta.type == "text_delta" else ""
            elif event.type == "message_delta":
                _update(counts, event.usage)
                received.ending = _ENDINGS.get(event.delta.stop_reason or "", "ok")
                if received.ending == "refused" and (details := event.delta.stop_details):
                    received.text = ": ".join(filter(None, [details.category, details.explanation]))
        received.calls, received.verbatim = blocks.finish()
        fresh, output, read, written = counts.values()
        received.tokens = Tokens(
            input=fresh + read + written, output=output, cache_read=read, cache_write=written
        )
        return received

    def close(self) -> None:
        self._client.close()

    def _with_effort(self, parameters: dict[str, Any]) -> dict[str, Any]:
        if not (effort := self.choice.effort):
            return parameters
        if effort == "none":
            return parameters | {"thinking": {"type": "disabled"}}
        return parameters | {"output_config": parameters.get("output_config", {}) | {"effort": effort}}


class _Blocks:
    """Puts a reply's content together from the pieces of a stream."""

    def __init__(self) -> None:
        self._blocks: dict[int, dict[str, Any]] = defaultdict(dict)

    def start(self, index: int, block: dict[str, Any]) -> None:
        self._blocks[index] = block

    def extend(self, index: int, delta: dict[str, Any]) -> None:
        block = self._blocks[index]
        for name in delta.keys() & {"text", "thinking", "signature", "partial_json"}:
            block[name] = (block.get(name) or "") + delta[name]

    def finish(self) -> tuple[list[ToolCall], list[dict[str, Any]]]:
        calls, content = [], []
        for block in self._blocks.values():
            if block.get("type") == "tool_use":
                arguments = block.pop("partial_json", "") or json.dumps(block.get("input") or {})
                calls.append(
                    ToolCall(id=block.get("id", ""), name=block.get("name", ""), arguments=arguments)
                )
                content.append(_tool_use(calls[-1]))
            elif block.get("type") in ("thinking", "redacted_thinking"):
                content.append(block)
            elif block.get("text", "").strip():
                content.append({"type": "text", "text": block["text"]})
        return calls, content


def _tool_use(call: ToolCall) -> dict[str, Any]:
    return {"type": "tool_use", "id": call.id, "name": call.name, "input": call.as_object}


def _turns(messages: list[Message]) -> Any:
    """The results of one reply's calls share a message. All so far is marked for the prompt cache."""
    turns: list[Any] = [
        {"role": role, "content": [block for message in same for block in _content(message)]}
        for role, same in groupby(messages, lambda each: "user" if each.role == "tool" else each.role)
    ]
    turns[-1]["content"][-1] |= _CACHED
    return turns


def _content(message: Message) -> list[dict[str, Any]]:
    if message.role == "tool":
        return [{"type": "tool_result", "tool_use_id": message.call_id, "content": message.text}]
    return message.verbatim or [{"type": "text", "text": message.text}]


def _update(counts: dict[str, int], usage: object) -> None:
    """Counts in a stream are running totals, and an event may leave any out."""
    for name in counts:
        counts[name] = getattr(usage, name, None) or counts[name]
