"""Work done once per replicate, such as one eigendecomposition for a whole sweep."""

import time
import weakref
from collections.abc import Callable
from functools import wraps
from typing import Any

_PLAIN = (bool, int, float, str, tuple, type(None))
_charged_seconds = 0.0


def charged_time() -> float:
    """A CPU clock that also counts reused work, so that no method looks fast for running second."""
    return time.process_time() + _charged_seconds


def charge(seconds: float) -> None:
    """Count work that was done earlier, or in another process."""
    global _charged_seconds
    _charged_seconds += seconds


def shared(function: Callable[..., Any]) -> Callable[..., Any]:
    """Reuse a pure function's result for as long as the arrays it was given are alive.

    Arrays are compared by identity, and the result must not refer to them.

    Examples
    --------
    >>> import numpy as np
    >>> doubled, x = shared(lambda x: 2 * x), np.ones(3)
    >>> doubled(x) is doubled(x), doubled(x) is doubled(x.copy())
    (True, False)
    """
    results: dict[tuple, tuple[Any, float]] = {}

    @wraps(function)
    def reuse(*arguments: Any) -> Any:
        key = tuple(value if isinstance(value, _PLAIN) else (id, id(value)) for value in arguments)
        if key in results:
            charge(results[key][1])
        else:
            start = charged_time()
            results[key] = function(*arguments), charged_time() - start
            for value in arguments:
                if not isinstance(value, _PLAIN):
                    weakref.finalize(value, results.pop, key, None)
        return results[key][0]

    return reuse
