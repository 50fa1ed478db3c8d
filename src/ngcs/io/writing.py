"""Write files whole or not at all, and keep text from running as a formula.

Only the standard library is imported here, so that the workflow can use it at no cost.
"""

import re
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

_FORMULA = re.compile(r"(?![-+]?\d+(\.\d+)?\Z)[=+\-@\t\r]")


def as_text(cell: str) -> str:
    """Mark text that a spreadsheet would run.

    >>> as_text("=A1"), as_text("-1.5")
    ("'=A1", '-1.5')
    """
    return f"'{cell}" if _FORMULA.match(cell) else cell


@contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path, with the same extension, that replaces ``path`` once written whole."""
    target = Path(path).resolve()
    draft = target.with_name(f".partial-{secrets.token_hex(6)}{''.join(target.suffixes[-2:])}")
    try:
        if target.exists():  # a private file stays private, even while it is written
            draft.touch()
            shutil.copymode(target, draft)
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write_files(contents: Mapping[Path, str | bytes]) -> None:
    """Write every file under a scratch name, then move them all into place. Text is UTF-8."""
    with ExitStack() as drafts:
        for path, content in contents.items():
            data = content.encode(errors="replace") if isinstance(content, str) else content
            drafts.enter_context(atomic(path)).write_bytes(data)
