"""The default test: network statistics against a permutation null. See docs/method.md."""

from ngcs.selection.calibrated.testing import PARTS, calibrated_tests

__all__ = ["PARTS", "calibrated_tests"]
