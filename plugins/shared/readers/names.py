"""What a column's name tells."""

import re

_KINDS = {
    "tacho": r"tach\w*|keyphas\w*|key phas\w*",
    "acceleration": r"^acc [xyz]$",
    "angular_rate": r"gyro\w*|angular",
    "angle": r"angle",
    "magnetic": r"mag|magnet\w*",
    "current": r"current|curr|strom|^i ?[abcuvw]$",
    "torque": r"torque|drehmoment",
    "vibration": r"vib\w*|acc|accel\w*|^a ?[xyz]$",
}
_BRACKET = re.compile(r"(.*?\S)\s*[(\[]([^()\[\]]*)[)\]]")


def key(name: str) -> str:
    """The form in which names are compared: letter case and spacing do not count."""
    return " ".join(name.split()).casefold()


def words(name: str) -> str:
    """`motorCurrent_A1` as `motor current a 1`."""
    return " ".join(re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).casefold()


def kind(name: str) -> str:
    """A channel's kind, where its name tells."""
    spelled = words(name)
    return next((kind for kind, pattern in _KINDS.items() if re.search(rf"\b(?:{pattern})\b", spelled)), "other")


def split_unit(name: str) -> tuple[str, str]:
    """`Acc X (g)` as `Acc X` and `g`."""
    match = _BRACKET.fullmatch(name.strip())
    return (match[1], match[2].strip()) if match else (name.strip(), "")
