"""Lints that reason about what rules match. They only meet programs that have no blocking error."""
