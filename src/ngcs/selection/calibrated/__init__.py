"""The default test: two network statistics, each with a permutation null. See docs/method.md."""

from ngcs.selection.calibrated.testing import PARTS, calibrated_tests

__all__ = ["PARTS", "calibrated_tests"]
