"""Converting a value to a parameter's type, as topohost does before it sends one."""

from __future__ import annotations

import contextlib
import datetime
import math
import re
from typing import Any

from topohost._api import EPOCH, Reject

TRUTHS = {
    **dict.fromkeys(["true", "t", "yes", "y", "on", "1"], True),
    **dict.fromkeys(["false", "f", "no", "n", "off", "0"], False),
}
FLAGS = re.ASCII | re.IGNORECASE | re.VERBOSE
INTEGER = re.compile(r"([-+]?) 0* (\d{1,20}) (\.00?)?", FLAGS)
DECIMAL = re.compile(r"[-+]? (\d+(\.\d*)? | \.\d+) (e[-+]?\d+)?", FLAGS)
NEGATIVE = re.compile(r"\((.*)\) | [-\u2212](.*) | (.*)[-\u2212]", FLAGS)
UNSIGNED = re.compile(
    r"""(?! [\d.]* [^\d.e] .* e )  # No exponent after groups.
        (?: \d* | [1-9]\d? (?:,\d\d)+ ,\d{3}
          | [1-9]\d{0,2} (?: (?:,\d{3})+ | (?:['\u2019]\d{3})+ | (?:[ \xa0\u202f\u2009]\d{3})+ ) )
        (\.\d*)? (?:e[-+]?\d{1,3})?""",
    FLAGS,
)
NON_FINITE = re.compile(r"[-+]? (nan | inf | infinity)", FLAGS)
ISO = re.compile(
    r"""(?: (\d{4}) [-/.] (\d\d?) [-/.] (\d\d?) | ((?:19|20|21)\d\d) (\d\d) (\d\d) )
        (?: (?: [T_ ][ ]* | (?<=\A\d{8})(?=\d{6}\Z) )
            (\d\d?) (?: :?(\d\d) (?: :?(\d\d) (?:[.,](\d+))? )? )? )?
        [ ]* (?: Z | (?:UTC|GMT)? (?: ([-+]) ([01]?\d|2[0-3]) (?: :?([0-5]\d) )? )? )""",
    FLAGS,
)
ZONE_NAME = re.compile(r"(Z | UTC | GMT | [-+]\d\d:?\d\d) \[ [^][]* \] \Z", FLAGS)  # As Java adds.
# These look like epoch times: a time to the minute, a short date, and a spreadsheet's date.
AMBIGUOUS = re.compile(
    r"(19|20|21)\d\d (0\d|1[0-2]) ([0-2]\d|3[01]) \d{4} | 0\d+(\.\d*)? | [345]\d{4}\.\d*", FLAGS
)
FIRST_MILLISECONDS, END_MILLISECONDS = 1e11, 1e13


def convert(value: Any, kind: str, optional: bool) -> Any:
    """Apart from times, only text is converted. A time stays text, as `compile_calls` takes it."""
    if isinstance(value, list) and kind.startswith("["):
        return [convert(item, kind.strip("[?]"), "?" in kind) for item in value]
    if not isinstance(value, str):
        return to_time(value) if kind == "time" and value is not None else value
    text = value.strip() if kind else value
    if optional and not text:
        return None
    return CONVERTERS[kind](text) if kind in CONVERTERS else value


def plain_number(text: str) -> str:
    """Respell a number with its sign in front and no groups. Leave 1,234, which reads two ways."""
    sign, unsigned = "", text.removeprefix("+")
    if negative := NEGATIVE.fullmatch(text):
        sign, unsigned = "-", "".join(negative.groups(""))
    if (match := UNSIGNED.fullmatch(unsigned)) and (match[1] or unsigned.count(",") != 1):
        return sign + re.sub(r"[^-+.eE0-9]", "", unsigned)
    return text


def to_int(text: str) -> int:
    match = INTEGER.fullmatch(plain_number(text))
    if match and -(2**63) <= (n := int(match[1] + match[2])) < 2**64:
        return n
    raise Reject(f"{text!r} is not a whole number of up to 64 bits")


def to_float(text: str) -> float:
    plain = plain_number(text)
    if NON_FINITE.fullmatch(plain) or (DECIMAL.fullmatch(plain) and math.isfinite(float(plain))):
        return float(plain)
    raise Reject(f"{text!r} is not a number such as 1234.5")


def to_bool(text: str) -> bool:
    if text.lower() in TRUTHS:
        return TRUTHS[text.lower()]
    raise Reject(f"{text!r} is not true or false")


def to_time(value: Any) -> str:
    with contextlib.suppress(ValueError, OverflowError):
        if type(value) is int and spells_a_date(str(value)):
            if value >= END_MILLISECONDS:
                return to_time(str(value))
        elif type(value) in (int, float):
            return from_epoch(value).isoformat()
        elif isinstance(value, str) and not AMBIGUOUS.fullmatch(value):
            if match := ISO.fullmatch(ZONE_NAME.sub(r"\1", value)):
                return from_iso(match).isoformat()
            if DECIMAL.fullmatch(value):
                return from_epoch(float(value)).isoformat()
    raise Reject(f"{value!r} is not a time in ISO 8601, or epoch seconds or milliseconds")


def spells_a_date(digits: str) -> bool:
    with contextlib.suppress(ValueError):
        if match := ISO.fullmatch(digits):
            return bool(from_iso(match))
    return bool(AMBIGUOUS.fullmatch(digits))


def from_epoch(number: float) -> datetime.datetime:
    if not abs(number) < END_MILLISECONDS:
        raise OverflowError
    milliseconds = number * 1e3 if abs(number) < FIRST_MILLISECONDS else number
    return EPOCH + datetime.timedelta(microseconds=round(milliseconds * 1e3))


def from_iso(match: re.Match[str]) -> datetime.datetime:
    year, month, day = (int(part) for part in match.groups()[:6] if part)
    hour, minute, second, hours, minutes = (int(match[i] or 0) for i in (7, 8, 9, 12, 13))
    microsecond = int((match[10] or "")[:6].ljust(6, "0"))
    offset = datetime.timedelta(hours=hours, minutes=minutes)
    zone = datetime.timezone(-offset if match[11] == "-" else offset)
    if (hour, minute, second, microsecond) == (24, 0, 0, 0):
        return datetime.datetime(year, month, day, tzinfo=zone) + datetime.timedelta(days=1)
    second = 59 if second == 60 else second  # A leap second belongs to the minute that it ends.
    return datetime.datetime(year, month, day, hour, minute, second, microsecond, zone)


CONVERTERS = {"int": to_int, "float": to_float, "bool": to_bool, "time": to_time}
