"""Anthropic's Messages API."""

from typing import Any

import anthropic

from .backend import Request
from .choice import Choice
from .http_model import HttpModel, Received
from .records import Ending, Tokens

# Any other reason leaves a text that validation judges.
_ENDINGS: dict[str, Ending] = {
    "max_tokens": "cut_off",
    "refusal": "refused",
    "model_context_window_exceeded": "too_long",
}
_COUNTS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


class AnthropicMessages(HttpModel):
    format_parameter = "output_config"
    sdk_error = anthropic.APIError

    def __init__(self, choice: Choice) -> None:
        super().__init__(choice)
        self._client = anthropic.Anthropic(**self.client_options())
        self._messages = self._client.messages

    def optional_parameters(self, request: Request) -> dict[str, Any]:
        schema = anthropic.transform_schema(request.reply)
        return {"output_config": {"format": {"type": "json_schema", "schema": schema}}}

    def stream(self, request: Request, messages: list[Any], optional: dict[str, Any]) -> Received:
        prompt = request.prompt
        system: Any = [{"type": "text", "text": prompt.system, "cache_control": {"type": "ephemeral"}}]
        stream = self._messages.create(
            model=self.choice.name,
            system=system if prompt.system.strip() else anthropic.omit,
            messages=messages,
            max_tokens=prompt.max_tokens,
            stream=True,
            **optional,
        )
        received = Received()
        counts: dict[str, int] = dict.fromkeys(_COUNTS, 0)
        for event in self.events(stream):
            if event.type == "message_start":
                _update(counts, event.message.usage)
            elif event.type == "content_block_delta" and event.delta.type == "text_delta":
                received.text += event.delta.text
            elif event.type == "message_delta":
                _update(counts, event.usage)
                received.ending = _ENDINGS.get(event.delta.stop_reason or "", "ok")
        fresh, output, read, written = counts.values()
        received.tokens = Tokens(
            input=fresh + read + written, output=output, cache_read=read, cache_write=written
        )
        return received

    def close(self) -> None:
        self._client.close()


def _update(counts: dict[str, int], usage: object) -> None:
    """Counts in a stream are running totals, and an event may leave any out."""
    for name in counts:
        counts[name] = getattr(usage, name, None) or counts[name]
