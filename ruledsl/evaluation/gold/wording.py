"""What counts as the same wording of a slot, and how its words are found in a sentence."""

from __future__ import annotations

import polars as pl
from polars import col

from ruledsl.corpus.corpus import Corpus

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
        col("text")
        .str.replace(rf"(?:[{_OUTER}]|-\s*-)+$", "")
        .str.replace(rf"^[-{_OUTER}]*(?:(?:the|an)\s+|a\s+([^-/\s]))", "${1}")
        # A minus sign or a decimal point belongs to the number after it.
        .str.replace(rf"^[-{_OUTER}]*?((?:-\s*)?(?:\.\s*)?\d|[^-{_OUTER}])", "${1}")
    )
    return (
        texts.to_frame("text")
        .select(folded(col("text")))
        .with_columns(core=core)
        .select(pl.when(col("core") == "").then("text").otherwise("core"))
        .to_series()
    )


def pieces(text: pl.Expr) -> pl.Expr:
    """The runs of letters, the runs of digits and the other signs, on which tokenisers agree."""
    return text.str.extract_all(r"[\p{L}\p{M}]+|\p{N}+|\S")


def places(corpus: Corpus) -> pl.DataFrame:
    """Each `piece` by which a slot can name a `token`, at its `place` among the corpus's pieces.

    It has the token's `sentence` and `depth`, and is either `written` in the sentence or a lemma.
    """
    tokens = pl.DataFrame({"sentence": corpus.sentence, "depth": corpus.depth}).with_columns(
        token=pl.int_range(pl.len())
    )
    forms = (
        tokens.with_columns(piece=corpus.column("form").strings())
        .with_columns(pieces(folded(col("piece"))))
        .explode("piece", empty_as_null=False)
        .with_columns(place=pl.int_range(pl.len()), written=True)
    )
    # Two pieces that are written as one, as "don" in "don't", stand for the higher token.
    higher = col("depth").shift(-1) < col("depth")
    glued = forms.with_columns(
        pl.when(higher).then(col("token", "depth").shift(-1)).otherwise(col("token", "depth")),
        piece=col("piece") + col("piece").shift(-1),
    ).filter(col("sentence").shift(-1) == col("sentence"))
    first, _, surface = corpus.contractions
    others = pl.concat(
        [
            tokens[first].select("token", piece=surface.strings(), written=True),
            tokens.select("token", piece=corpus.column("lemma").strings(), written=False),
        ]
    ).with_columns(folded(col("piece")))
    starts = forms.filter(col("token").is_first_distinct()).drop("piece", "written")
    others = others.join(starts, on="token", maintain_order="left").select(forms.columns)
    return pl.concat([forms, glued, others]).unique(["place", "piece"], keep="first", maintain_order=True)
