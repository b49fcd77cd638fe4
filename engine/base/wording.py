"""Small helpers for messages."""


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def cost(dollars: float | None) -> str:
    return "cost unknown" if dollars is None else f"${dollars:.2f}"
