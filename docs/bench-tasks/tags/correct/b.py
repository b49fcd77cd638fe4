def parse_tags(text: str) -> list[str]:
    return sorted(set(map(str.strip, text.lower().split(","))) - {""}, reverse=True)
