"""The former name of `RunReport`, until api/evaluation.py imports it from `reporting`."""

from ruledsl.authoring.fit.reporting import RunReport

Watch = RunReport
