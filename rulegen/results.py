"""The base class of results, which print as text and convert to dicts."""

import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from datetime import date, datetime, time
from enum import Enum
from typing import Any


class Result:
    def to_dict(self) -> dict[str, Any]:
        return dict(plain(self))


def plain(result: Any) -> Any:
    """The lists, dicts and scalars of JSON. A field that is kept out of `repr` is kept out of this too."""
    if is_dataclass(result):
        return {each.name: plain(getattr(result, each.name)) for each in fields(result) if each.repr}
    if isinstance(result, Mapping):
        return {key: plain(value) for key, value in result.items()}
    if isinstance(result, tuple | list):
        return [plain(each) for each in result]
    if isinstance(result, datetime):
        return result.isoformat()
    if isinstance(result, date | time | Enum) or (isinstance(result, float) and math.isinf(result)):
        return str(result)
    return result
