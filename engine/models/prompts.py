"""Makes a prompt of a template."""

from ..base.templates import templates
from ..core.calls import Message, Prompt, Role


def prompt(role: Role, template: str, subject: str, /, *, max_tokens: int = 8000, **values: object) -> Prompt:
    """The template has two blocks: `system`, which many calls share, and `request`."""
    loaded = templates().get_template(f"{template}.j2")
    system, request = (
        "".join(loaded.blocks[name](loaded.new_context(values))).strip() for name in ("system", "request")
    )
    return Prompt(
        role=role,
        step=template.rpartition("/")[2],
        subject=subject,
        system=system,
        messages=[Message(role="user", text=request)],
        max_tokens=max_tokens,
    )
