"""Bytes as editors and spreadsheets save them, as text."""

import io
import re
import unicodedata

import chardet

from .errors import InputError

# With more to choose from, short Western texts are misread.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp1252", "cp932", "gb18030", "big5", "cp949", "cp1251"),
)
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")  # in text pasted from a terminal


def decode(data: bytes) -> str:
    """The text, composed (NFC), with \\n line ends and no byte order mark. Never fails."""
    found = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1, compat_names=False)
    text = data.decode(found["encoding"] or "utf-8", "replace").replace("\ufeff", "").rstrip("\x1a")
    text = re.sub(r"\r\r?\n|\r", "\n", _COLOUR_CODE.sub("", text))
    return unicodedata.normalize("NFC", text)


def decode_file(path: str, data: bytes, limit: int) -> str:
    """Like `decode`, but refuses what is too large or is not text."""
    if len(data) > limit:
        raise InputError(f"{path}: larger than the limit of {limit // 2**20} MiB")
    text = decode(data)
    if "\0" in text or text.startswith("%PDF-"):
        raise InputError(f"{path}: not a text file; save it as Markdown, CSV or plain text")
    return text


def lines(source: str) -> list[str]:
    """Splits into lines that keep their ends. str.splitlines would also break at form feeds and U+2028."""
    return io.StringIO(source if source.endswith("\n") else source + "\n", newline="").readlines()


def words_in(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d]\w*", text, re.ASCII)) | set(re.findall(r"[^\W\d]\w*", text))


def identifier(text: str) -> str:
    return re.sub(r"[^0-9A-Za-z]+", "_", text).strip("_")[:48]
