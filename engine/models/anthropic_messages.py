"""Anthropic's Messages API."""

import json
from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby
from typing import Any

import anthropic
from anthropic.resources import Messages

from ..core.calls import Answer, Ending, Message, Tokens, ToolCall
from .backend import Request
from .choice import Choice
from .http_model import HttpModel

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
        super().__init__(choice, anthropic.Anthropic)
        self._messages: Messages = self.client.messages

    def optional_parameters(self, request: Request) -> dict[str, Any]:
        if request.reply is None:
            return {}
        schema = anthropic.transform_schema(request.reply)
        return {"output_config": {"format": {"type": "json_schema", "schema": schema}}}

    def stream(self, request: Request, messages: list[Message], optional: dict[str, Any]) -> Answer:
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
        # The SDK's own accumulator raises on arguments that are not JSON, which the model should be told of.
        blocks: dict[int, dict[str, Any]] = defaultdict(dict)
        counts: dict[str, int] = dict.fromkeys(_COUNTS, 0)
        text, ending = "", None
        for event in self.events(stream):
            if event.type == "message_start":
                _update(counts, event.message.usage)
            elif event.type == "content_block_start":
                blocks[event.index] = event.content_block.to_dict(warnings=False)
            elif event.type == "content_block_delta":
                block, delta = blocks[event.index], event.delta.to_dict(warnings=False)
                for name in delta.keys() & {"text", "thinking", "signature", "partial_json"}:
                    block[name] = f"{block.get(name) or ''}{delta[name]}"
                text += event.delta.text if event.delta.type == "text_delta" else ""
            elif event.type == "message_delta":
                _update(counts, event.usage)
                ending = _ENDINGS.get(event.delta.stop_reason or "", "ok")
                if ending == "refused" and (details := event.delta.stop_details):
                    text = ": ".join(filter(None, [details.category, details.explanation]))
        calls, verbatim = _calls_and_content(blocks.values())
        fresh, output, read, written = counts.values()
        tokens = Tokens(input=fresh + read + written, output=output, cache_read=read, cache_write=written)
        return self.answer(ending, text, tokens, calls=calls, verbatim=verbatim)

    def _with_effort(self, parameters: dict[str, Any]) -> dict[str, Any]:
        if not (effort := self.choice.effort):
            return parameters
        if effort == "none":
            return parameters | {"thinking": {"type": "disabled"}}
        return parameters | {"output_config": parameters.get("output_config", {}) | {"effort": effort}}


def _calls_and_content(blocks: Iterable[dict[str, Any]]) -> tuple[list[ToolCall], list[dict[str, Any]]]:
    calls, content = [], []
    for block in blocks:
        if block.get("type") == "tool_use":
            arguments = block.get("partial_json") or json.dumps(block.get("input") or {})
            call = ToolCall(id=block.get("id", ""), name=block.get("name", ""), arguments=arguments)
            calls.append(call)
            content.append({"type": "tool_use", "id": call.id, "name": call.name, "input": call.as_object})
        elif block.get("type") in ("thinking", "redacted_thinking"):
            content.append(block)
        elif block.get("text", "").strip():
            content.append({"type": "text", "text": block["text"]})
    return calls, content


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
