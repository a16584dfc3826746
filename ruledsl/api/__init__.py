"""The functions that `ruledsl` exports: they accept paths and join the stages together."""
