"""Bytes as editors and spreadsheets save them, as text."""

import codecs
import re
import unicodedata

from ..errors import InputError

# UTF-32's little-endian mark begins with UTF-16's, so it goes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_OTHER_SCRIPTS = ["cp932", "gb18030", "big5", "cp949", "cp1251", "cp1253", "cp1255", "cp1256"]
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")  # in text pasted from a terminal
_STRAY_BYTE = re.compile("[\udc80-\udcff]")


def decode(data: bytes) -> str:
    """The text, composed (NFC), with \\n line ends and no byte order mark. Never fails."""
    text = _characters(data).replace("\ufeff", "").rstrip("\x1a")
    text = _COLOUR_CODE.sub("", text)
    if "\r" in text:
        text = re.sub(r"\r\r?\n|\r", "\n", text)
    return unicodedata.normalize("NFC", text)


def decode_file(path: str, data: bytes, limit: int) -> str:
    """Like `decode`, but refuses what is too large or is not text."""
    if len(data) > limit:
        raise InputError(f"{path}: larger than the limit of {limit // 2**20} MiB")
    text = decode(data)
    if "\0" in text or text.startswith("%PDF-"):
        raise InputError(f"{path}: not a text file; save it as Markdown, CSV or plain text")
    return text


def _characters(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data.decode(encoding, "replace")
    if b"\0" in data:
        even, odd = data[::2].count(0), data[1::2].count(0)
        if max(even, odd) > max(4 * min(even, odd), len(data) // 40):
            return data.decode("utf-16-be" if even > odd else "utf-16-le", "replace")
    try:
        return data.decode()
    except UnicodeDecodeError:
        return _legacy(data)


def _legacy(data: bytes) -> str:
    mixed = data.decode(errors="surrogateescape")
    stray = len(_STRAY_BYTE.findall(mixed))
    beyond_ascii = len(mixed) - len(mixed.encode("ascii", "ignore"))
    # Western text has its accents one or two at a time; other scripts fill whole words with high bytes.
    if stray > beyond_ascii / 2 and sum(map(len, re.findall(rb"[\x80-\xff]{3,}", data))) > stray / 4:
        from charset_normalizer import from_bytes

        if guess := from_bytes(data, cp_isolation=_OTHER_SCRIPTS).best():
            return str(guess)
    # Byte by byte, so that a Windows-1252 paste does not spoil the UTF-8 around it.
    return _STRAY_BYTE.sub(lambda byte: bytes([ord(byte[0]) - 0xDC00]).decode("cp1252", "replace"), mixed)
