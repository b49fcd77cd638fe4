def fee(days: int) -> int:
    if days < 0:
        raise ValueError("Days cannot be negative.")
    return min(max(days - 2, 0) * 30, 510)
