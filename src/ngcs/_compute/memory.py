"""Refuse work that cannot fit in memory before it starts."""

import psutil


def require_memory(n_bytes: float, what: str) -> None:
    """Raise ``ValueError``, with the size needed, if `what` takes more memory than is free."""
    available = psutil.virtual_memory().available
    if n_bytes > available:
        raise ValueError(
            f"{what} needs about {n_bytes / 1e9:,.1f} GB of memory, "
            f"but only {available / 1e9:,.1f} GB is available."
        )
