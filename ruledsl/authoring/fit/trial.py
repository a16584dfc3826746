"""The former home of `check_on_corpus`, until api/checking.py imports it from `sampling`."""

from ruledsl.authoring.fit.sampling import check_on_corpus

__all__ = ["check_on_corpus"]
