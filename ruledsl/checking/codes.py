"""Every diagnostic's code. docs/diagnostics.md has an entry for each."""

# Rules cannot run with these, so no comment silences them.
FATAL = (
    "syntax",
    "too-complex",
    "too-many-errors",
    "missing-import",
    "import-cycle",
    "duplicate-rule",
    "duplicate-let",
    "unknown-let",
    "let-cycle",
    "bad-regex",
    "bad-repeat",
    "bad-within",
    "unknown-attribute",
    "no-named-node",
    "unbound-name",
    "disconnected",
    "bad-action",
    "bad-link",
    "unknown-rule",
    "override-cycle",
    "late-override",
)
SILENCEABLE = (
    "unknown-label",
    "unknown-pos",
    "unknown-tag",
    "unknown-subtype",
    "unknown-feature",
    "unknown-entity",
    "bad-ignore",
    "wrong-scheme",
    "missing-column",
)
