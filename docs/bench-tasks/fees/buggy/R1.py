def fee(days: int) -> int:
    if days < 0:
        raise ValueError("Days cannot be negative.")
    return min(abs(days - 2) * 30, 500)
