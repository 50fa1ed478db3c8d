"""The ``ngcs`` command."""

import atexit
import gc
import io
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext

from ngcs.cli.arguments import build_parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    arguments = build_parser().parse_args(argv)
    if argv is None:
        # The process is ours. Searching the libraries' objects for garbage, over and over as they
        # load and once more at the end, would take a third of a short run.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with _termination_as_interrupt():
            # Imported only now, so that --help answers at once.
            from ngcs._compute.progress import show_progress
            from ngcs.cli.commands import run

            with show_progress() if sys.stderr.isatty() else nullcontext():
                summary = run(arguments)
            print(summary)
    except (ValueError, OSError, MemoryError) as error:
        message = getattr(error, "command_message", str(error) or "out of memory")
        print(f"ngcs: error: {message}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("ngcs: interrupted.", file=sys.stderr)
        return 130
    return 0


@contextmanager
def _termination_as_interrupt() -> Iterator[None]:
    """Let a scheduler's SIGTERM clean up as Ctrl-C does."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
