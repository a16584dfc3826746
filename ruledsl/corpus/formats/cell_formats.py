"""Numbers and dates as a spreadsheet's format codes (ECMA-376, 18.8.31) show them.

Labels are compared with words of a sentence, so `0.5` in a cell that shows `50%` must read as `50%`.
"""

from __future__ import annotations

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal, localcontext

# Quoted or escaped text, a currency sign, a colour or condition, padding.
_LITERAL = r'"(?P<quoted>[^"]*)"|\\(?P<escaped>.)|\[\$(?P<sign>[^]-]*)[^]]*]|\[[^]]*]|[_*].'
_SECTION = re.compile(r'(?:"[^"]*"|\\.|[^;])+')
_NUMBER = re.compile(rf"(?P<field>[#0?][#0?,]*(?:\.[#0?]*)?)|{_LITERAL}")
_MOMENT = re.compile(rf"(?P<field>\[h+]|am/pm|y+|m+|d+|h+|s+)|{_LITERAL}", re.IGNORECASE)
_MONTHS = "January February March April May June July August September October November December"
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
# These codes stand for the viewer's own short date, which the file does not record.
_LOCAL_DATES = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd h:mm"}


def _literal(found: re.Match[str]) -> str:
    return found["quoted"] or found["escaped"] or found["sign"] or ""


def shown_number(stored: str, code: str) -> str:
    """A code with no field of digits (General) or several (a fraction, an exponent) leaves it as stored."""
    value, sections = Decimal(stored), _SECTION.findall(code) or [""]
    section, minus = (sections[1], "") if value < 0 and sections[1:] else (sections[0], "-" * (value < 0))
    fields = [found["field"] for found in _NUMBER.finditer(section) if found["field"]]
    if len(fields) != 1:
        return stored
    whole, _, fraction = fields[0].partition(".")
    scale = 2 * _NUMBER.sub("", section).count("%") - 3 * (len(whole) - len(whole.rstrip(",")))
    with localcontext(rounding=ROUND_HALF_UP):
        digits = f"{abs(value).scaleb(scale):{',' * (',' in whole.rstrip(','))}.{len(fraction)}f}"
    before, _, after = digits.partition(".")
    after = after.rstrip("0").ljust(fraction.count("0"), "0")
    digits = before.zfill(whole.count("0")) + (after and f".{after}")
    return minus + _NUMBER.sub(lambda found: digits if found["field"] else _literal(found), section).strip()


def shown_moment(value: date | time | timedelta, code: str) -> str:
    """Months and days have their English names."""
    section = _SECTION.findall(_LOCAL_DATES.get(code, code))[0]
    if isinstance(value, timedelta):
        moment = datetime.min + abs(value)
    elif isinstance(value, time):
        moment = datetime.combine(date.min, value)
    else:
        moment = value if isinstance(value, datetime) else datetime.combine(value, time.min)
    fields = [found["field"].lower() for found in _MOMENT.finditer(section) if found["field"]]
    hour = (moment.hour - 1) % 12 + 1 if "am/pm" in fields else moment.hour
    numbers = {"m": moment.month, "d": moment.day, "h": hour, "s": moment.second}
    names = {"m": _MONTHS.split()[moment.month - 1], "d": _DAYS.split()[moment.weekday()]}

    def text(before: str, field: str, after: str) -> str:
        if field == "am/pm":
            return "AM" if moment.hour < 12 else "PM"
        if field[0] == "[":
            return str((moment - datetime.min) // timedelta(hours=1))
        if field[0] == "y":
            return str(moment.year)[-4 if len(field) > 2 else -2 :]
        if field[0] in names and len(field) > 2:
            return names[field[0]][: 3 if len(field) == 3 else None]
        minutes = field[0] == "m" and ("h" in before or "s" in after)
        return str(moment.minute if minutes else numbers[field[0]]).zfill(len(field))

    texts = map(text, ["", *fields], fields, [*fields[1:], ""])
    return _MOMENT.sub(lambda found: next(texts) if found["field"] else _literal(found), section).strip()
