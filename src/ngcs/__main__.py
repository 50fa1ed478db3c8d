"""Run the command as ``python -m ngcs``."""

from ngcs.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
