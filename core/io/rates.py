"""The sample rates that a file gives, and which of them holds."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from rigbench.io.names import words

TOLERANCE = 0.05
SECONDS = {"s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60, "h": 3600, "d": 86400}
MIN_RATE_WITHOUT_UNIT = 95.0
"""Times with no unit are seconds from about 100 Hz. Slower ones could also be milliseconds, at up to 100 kHz."""

_SPELLINGS = {"sec": "s", "secs": "s", "second": "s", "seconds": "s", "millis": "ms", "μs": "us", "micros": "us"}
_HERTZ = {"": 1, "hz": 1, "s/s": 1, "sa/s": 1, "sps": 1, "khz": 1e3, "ks/s": 1e3, "ksa/s": 1e3, "msa/s": 1e6}
_RATE = re.compile(r"fs|sr|(sample|sampling|samp) ?(rate|frequency|freq)( hz)?")
_STEP = re.compile(r"dt|delta t|(x ?)?increment|(sample|sampling) ?(interval|period)")
_SETTING = re.compile(
    r"[\s#%\"]*(?P<name>[A-Za-z][A-Za-z_ ]{0,30})(?:[(\[](?P<bracket>[^)\]]{1,9})[)\]])?[\s\":=,;|]+"
    r"(?P<number>\d*[.,]?\d+(?:[eE][-+]?\d{1,2})?)[\s\",;|]*(?P<unit>[^\W\d][\w/]*)?[\s\",;|]*"
)


class Rate(NamedTuple):
    hertz: float
    """If the times have no unit, the rate that they would give as seconds."""
    source: str
    basis: Literal["stated", "fractions", "whole numbers"] = "stated"
    """What times with no unit hold. Whole numbers may only count the rows."""

    def allows(self, hertz: float) -> bool:
        """Whether a user may state that rate. A factor of 1000 corrects the file's unit."""
        return self.basis == "whole numbers" or any(rates_agree(hertz, self.hertz * 1000**power) for power in range(4))


def rates_agree(rate: float, other: float) -> bool:
    return math.isclose(rate, other, rel_tol=TOLERANCE)


def seconds_in(unit: str) -> float | None:
    unit = unit.casefold()
    return SECONDS.get(_SPELLINGS.get(unit, unit))


def rate_of_step(seconds: float) -> float:
    """In hertz, or 0 for a step that is not valid."""
    return float(f"{1 / seconds:.10g}") if 1e-12 < seconds < math.inf else 0.0


def agreed(rates: Sequence[Rate]) -> Rate | None:
    """The rate that the file leaves no doubt about."""
    if stated := [rate for rate in rates if rate.basis == "stated"]:
        return stated[0] if all(rates_agree(rate.hertz, stated[0].hertz) for rate in stated) else None
    seconds = (rate for rate in rates if rate.basis == "fractions" and rate.hertz >= MIN_RATE_WITHOUT_UNIT)
    return next((rate._replace(source=f"{rate.source}, taken as seconds") for rate in seconds), None)


def from_setting(name: str, value: float, unit: str, source: str) -> Rate | None:
    """The rate, if a setting of this name is a sample rate or a sample interval."""
    if not 1e-12 < value < math.inf:
        return None
    if _RATE.fullmatch(words(name)) and (scale := _HERTZ.get(unit.casefold())):
        return Rate(float(f"{value * scale:.10g}"), source)
    if _STEP.fullmatch(words(name)) and (scale := seconds_in(unit or "s")):
        return Rate(rate_of_step(value * scale), source)
    return None


def mentions_rate(line: str) -> bool:
    return bool(re.search(rf"\b(?:{_RATE.pattern}|{_STEP.pattern})\b", words(line[:200])))


def from_lines(lines: Iterable[str]) -> list[Rate]:
    """The rates in lines such as `Sample rate: 25.6 kHz`."""
    rates = []
    for line in lines:
        if match := _SETTING.fullmatch(unicodedata.normalize("NFKC", line[:200])):
            name, number, unit = match["name"].strip(), match["number"], match["unit"] or match["bracket"] or ""
            # 12.800 is 12.8 or 12800, so the file gives both.
            grouped = re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", number) and _RATE.fullmatch(words(name))
            for text in (number.replace(",", "."), *([re.sub("[.,]", "", number)] if grouped else [])):
                rate = from_setting(name, float(text), unit, f"the setting {name!r}")
                if rate and (unit or _RATE.fullmatch(words(name)) or rate.hertz >= MIN_RATE_WITHOUT_UNIT):
                    rates.append(rate)
    return rates
