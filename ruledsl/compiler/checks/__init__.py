"""Diagnostics for rules that parse but cannot mean what their author meant."""
