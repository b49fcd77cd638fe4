def parse_tags(text: str) -> list[str]:
    tags = [part.strip() for part in text.split(",")]
    return [tag.lower() for tag in dict.fromkeys(tags) if tag]
