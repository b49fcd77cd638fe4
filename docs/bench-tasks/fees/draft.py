def fee(days: int) -> int:
    if days < 0:
        raise ValueError("negative")
    return max(days - 2, 0) * 30
