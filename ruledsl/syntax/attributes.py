"""The names of a node's attributes, and which column of a corpus each comes from."""

# Their values are `yes` and `no`.
FLAGS = (
    *("is_alpha", "is_ascii", "is_digit", "is_lower", "is_upper", "is_title", "is_stop", "is_currency"),
    *("is_punct", "is_bracket", "is_quote", "is_left_punct", "is_right_punct"),
    *("like_num", "like_url", "like_email", "space", "first"),
)
# These follow from the words and their spacing.
FROM_FORM = ("lower", "norm", "shape", "prefix", "suffix", "length", *FLAGS)
ATTRIBUTES = ("form", "lemma", "pos", "tag", "dep", "feats", "ent", "iob", *FROM_FORM)
# These follow from a word's place in its sentence or document.
FROM_PLACE = ("section", "token_id", "surface", "projective")
# These take a key, as in `meta.year`.
KEYED = ("meta", "misc")
# Only a mention has these.
OF_MENTIONS = ("id", "type", "mentions", "rank")


def is_attribute(name: str) -> bool:
    """Whether a name is a node's attribute, and not a feature, which may have several values at once."""
    holder, dot, _ = name.partition(".")
    return holder in KEYED if dot else name in ATTRIBUTES or name in (*FROM_PLACE, *OF_MENTIONS)


def stored_column(attribute: str) -> str:
    """The column of a corpus that an attribute is read or worked out from."""
    if attribute in FROM_FORM:
        return "form"
    if attribute not in ATTRIBUTES and is_attribute(attribute):
        return "misc" if attribute.startswith("misc.") else "form"
    return "ent" if attribute == "iob" else attribute if attribute in ATTRIBUTES else "feats"
