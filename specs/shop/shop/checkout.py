"""Quotes for a basket."""

from dataclasses import dataclass

MEMBER_PERCENT = 10
SHIPPING_CENTS = 499
FREE_SHIPPING_FROM_CENTS = 5000


@dataclass(frozen=True)
class Quote:
    subtotal_cents: int
    discount_cents: int
    shipping_cents: int
    total_cents: int


def quote(items: list[dict], member: bool = False) -> Quote:
    if not items:
        raise ValueError("nothing in the basket")
    if any(item["quantity"] < 1 for item in items):
        raise ValueError("quantities start at one")
    subtotal = sum(item["price_cents"] * item["quantity"] for item in items)
    shipping = 0 if subtotal >= FREE_SHIPPING_FROM_CENTS else SHIPPING_CENTS
    discount = subtotal * MEMBER_PERCENT // 100 if member else 0
    return Quote(subtotal, discount, shipping, subtotal - discount + shipping)
