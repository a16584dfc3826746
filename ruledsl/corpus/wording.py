"""What counts as the same wording of a slot, and how its words are found in a sentence."""

from __future__ import annotations

import polars as pl

# Signs that carry meaning at a slot's edge are not here: "CD4+", "CD4-", "5%", "C#".
_OUTER = r"""\s.,;:!?¡¿…'"`«»‹›„‚()\[\]{}–—。、，；：！？（）「」"""
_LOOKALIKES = {
    **dict.fromkeys("’‘", "'"),
    **dict.fromkeys("“”", '"'),
    **dict.fromkeys("−‐‑", "-"),
    **dict.fromkeys("\u00ad\u200b\ufeff", ""),
    "ς": "σ",
}


def folded(text: pl.Expr) -> pl.Expr:
    """Text in lower case, with one spelling for the characters that keyboards and editors confuse."""
    return text.str.normalize("NFC").str.to_lowercase().str.replace_many(_LOOKALIKES)


def trimmed(texts: pl.Series) -> pl.Series:
    """Folded texts less outer punctuation and a leading article. Mere punctuation stays as it is.

    >>> trimmed(pl.Series(['The "hepatitis A".', "(.5)", "A - type", "?"])).to_list()
    ['hepatitis a', '.5', 'a - type', '?']
    """
    core = (
        pl.col("text")
        .str.replace(rf"(?:[{_OUTER}]|-\s*-)+$", "")
        .str.replace(rf"^[-{_OUTER}]*(?:(?:the|an)\s+|a\s+([^-/\s]))", "${1}")
        # A minus sign or a decimal point belongs to the number after it.
        .str.replace(rf"^[-{_OUTER}]*?((?:-\s*)?(?:\.\s*)?\d|[^-{_OUTER}])", "${1}")
    )
    return (
        texts.to_frame("text")
        .select(folded(pl.col("text")))
        .with_columns(core=core)
        .select(pl.when(pl.col("core") == "").then("text").otherwise("core"))
        .to_series()
    )


def pieces(text: pl.Expr) -> pl.Expr:
    """The runs of letters, the runs of digits and the other signs, on which tokenisers agree."""
    return text.str.extract_all(r"[\p{L}\p{M}]+|\p{N}+|\S")
