def parse_tags(text: str) -> list[str]:
    tags = [part.strip() for part in text.split(",")]
    return list(dict.fromkeys(tag.lower() for tag in tags if tag))
