"""The former home of `Survey`, until synthesis imports it from `survey`."""

from ruledsl.compiler.survey import Survey

__all__ = ["Survey"]
