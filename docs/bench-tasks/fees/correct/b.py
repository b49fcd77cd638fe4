def fee(days: int) -> int:
    if days < 0:
        raise ValueError(days)
    return 500 if days > 18 else 30 * len(range(2, days))
