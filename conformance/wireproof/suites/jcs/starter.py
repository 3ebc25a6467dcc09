"""An example to replace with your own code: `from my_package import canonicalize`."""

import json
import math
from decimal import Decimal
from typing import Any


def _number(value: float) -> str:
    if not math.isfinite(value):
        raise ValueError("not finite")
    if value == 0:
        return "0"
    return format(Decimal(repr(value)).normalize(), "f" if 1e-6 <= abs(value) < 1e21 else "e")


def canonicalize(value: Any) -> str:
    if isinstance(value, dict):
        keys = sorted(value, key=lambda key: key.encode("utf-16-be"))
        return "{" + ",".join(f"{canonicalize(k)}:{canonicalize(value[k])}" for k in keys) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(canonicalize, value)) + "]"
    if type(value) in (int, float):
        return _number(float(value))
    # Encoding refuses a lone surrogate.
    return json.dumps(value, ensure_ascii=False).encode().decode()
