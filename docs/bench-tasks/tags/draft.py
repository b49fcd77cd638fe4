def parse_tags(text: str) -> list[str]:
    return list({part.strip() for part in text.lower().split(",")})
