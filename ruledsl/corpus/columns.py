"""Dictionary-encoded columns: a string for every token, held as integer codes into a vocabulary."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ruledsl.arrays import Bools, Ints, marked, positions
from ruledsl.compiler.ir import Values
from ruledsl.lazy import lazy

# A column keeps the places of up to 50 choices that each fit under a fiftieth of its tokens.
_RARE = 50


class Vocabulary:
    """The distinct strings of a column. A test runs once over these, however many tokens there are."""

    def __init__(self, strings: list[str]) -> None:
        self.strings = strings
        self._found: dict[Values, list[int]] = {}
        self._masks: dict[Values, Bools] = {}

    def __len__(self) -> int:
        return len(self.strings)

    @lazy
    def codes(self) -> dict[str, int]:
        return dict(zip(self.strings, range(len(self.strings)), strict=True))

    def find(self, values: Values) -> list[int]:
        """The codes of the strings that are among `values`."""
        found = self._found.get(values)
        if found is None:
            codes = self.codes
            found = [codes[word] for word in codes.keys() & values.words]
            for regex in values.regexes:
                hits = _fit(pl.Series(self.strings, dtype=pl.String), regex)
                found = list({*found, *hits.arg_true()})
            self._found[values] = found
        return found

    def mask(self, values: Values) -> Bools:
        """Which strings are among `values`."""
        mask = self._masks.get(values)
        if mask is None:
            marks = bytearray(len(self.strings))
            for code in self.find(values):
                marks[code] = 1
            mask = self._masks[values] = np.frombuffer(marks, bool)
        return mask


class _Rows(Vocabulary):
    """A string for each row, left in Polars. Unlike in other vocabularies, some may be equal."""

    def __init__(self, series: pl.Series) -> None:
        self._series, self._masks = series, {}

    def __len__(self) -> int:
        return len(self._series)

    @lazy
    def strings(self) -> list[str]:  # type: ignore[override]
        return self._series.to_list()

    def find(self, values: Values) -> list[int]:
        return np.flatnonzero(self.mask(values)).tolist()

    def mask(self, values: Values) -> Bools:
        if values not in self._masks:
            mask = self._masks[values] = np.zeros(len(self), bool)
            if values.words:
                mask |= self._series.is_in([*values.words]).to_numpy()
            for regex in values.regexes:
                mask |= _fit(self._series, regex).to_numpy()
        return self._masks[values]


def _fit(strings: pl.Series, regex: str) -> pl.Series:
    # Polars' engine takes linear time, so no rule file can make a run hang.
    return strings.str.contains(f"^(?:{regex})$")


Encoded = tuple[Ints, Vocabulary]


def encode_series(strings: pl.Series) -> tuple[Ints, pl.Series]:
    """As `encode`, with the distinct strings left in Polars."""
    seen = strings.unique(maintain_order=True)
    return strings.cast(pl.Enum(seen)).to_physical().to_numpy().astype(np.int32), seen


def encode(strings: pl.Series | Iterable[str]) -> Encoded:
    """Codes and vocabulary for strings, in order of first appearance. There must be no nulls."""
    if isinstance(strings, pl.Series):
        codes, seen = encode_series(strings)
        return codes, Vocabulary(seen.to_list())
    listed = list(strings)
    vocabulary = Vocabulary(list(dict.fromkeys(listed)))
    return np.fromiter(map(vocabulary.codes.__getitem__, listed), np.int32, len(listed)), vocabulary


class Column:
    """One attribute of every token. It is encoded on first use, since most rules read few columns."""

    def __init__(self, make: Callable[[], Encoded]) -> None:
        self._make = make

    @classmethod
    def of(cls, strings: pl.Series | Iterable[str]) -> Column:
        return cls(lambda: encode(strings))

    @classmethod
    def encoded(cls, codes: Ints, vocabulary: Vocabulary) -> Column:
        return cls(lambda: (codes, vocabulary))

    @classmethod
    def of_rows(cls, strings: pl.Series) -> Column:
        """For strings that seldom repeat, such as ids, which are quicker to test than to encode."""
        return cls.encoded(np.arange(len(strings), dtype=np.int32), _Rows(strings))

    @classmethod
    def constant(cls, string: str, size: int) -> Column:
        return cls.encoded(np.zeros(size, np.int32), Vocabulary([string]))

    def __reduce__(self) -> tuple[Callable[..., Column], Encoded]:
        return Column.encoded, self._encoded

    @lazy
    def _encoded(self) -> Encoded:
        encoded = self._make()
        self._make = lambda: encoded  # Lets go of the raw strings.
        return encoded

    def encode_now(self) -> None:
        """Let go of the input that the column would later be made from."""
        _ = self._encoded

    @lazy
    def codes(self) -> Ints:
        return self._encoded[0]

    @lazy
    def vocabulary(self) -> Vocabulary:
        return self._encoded[1]

    @lazy
    def counts(self) -> Ints:
        """How many tokens have each string."""
        return np.bincount(self.codes, minlength=len(self.vocabulary))

    @lazy
    def _rare(self) -> dict[bytes, Ints]:
        return {}

    def tokens(self, mask: Bools) -> Ints:
        """The tokens whose strings are marked. Those of rare strings are kept, to spare the next scan."""
        key = np.packbits(mask).tobytes()
        if (found := self._rare.get(key)) is None:
            found = positions(self.codes, mask)
            if _RARE * len(found) < len(self.codes) and len(self._rare) < _RARE:
                self._rare[key] = found
        return found

    def strings(self, tokens: Ints | slice = slice(None)) -> pl.Series:
        return pl.Series(self.vocabulary.strings, dtype=pl.String).gather(self.codes[tokens])

    def take(self, tokens: Ints) -> Column:
        return Column(lambda: (self.codes.take(tokens), self.vocabulary))

    def repeat(self, times: Ints) -> Column:
        """Each string several times, as to give a sentence's field to its tokens."""
        column = Column.encoded(self.codes.repeat(times), self.vocabulary)
        column.counts = np.bincount(self.codes, times, len(self.vocabulary)).astype(np.intp)
        return column

    def among(self, strings: Iterable[str], tokens: Ints | slice = slice(None)) -> Bools:
        """Whether each of these tokens has one of the strings."""
        return marked(self.codes[tokens], self.vocabulary.mask(Values(frozenset(strings))))

    def apply(self, function: Callable[[str], object], dtype: type = bool) -> NDArray[Any]:
        """An array of `function` of each token's string. It is called once for each distinct one."""
        return np.array([*map(function, self.vocabulary.strings)], dtype).take(self.codes)

    def map(self, function: Callable[[str], str]) -> Column:
        """As `apply`, for a function that gives strings."""

        def make() -> Encoded:
            codes, vocabulary = encode(map(function, self.vocabulary.strings))
            return codes.take(self.codes), vocabulary

        return Column(make)


def spaced_codes(size: int, codes: Ints, space: Bools, starts: Ints) -> Ints:
    """Codes into `size` strings, then the same with a space, then with a line end, which closes each run."""
    variant: Ints = codes + space * size
    last = starts[1:] - 1
    variant[last] = codes[last] + 2 * size
    return variant


def detokenize(strings: Sequence[str], codes: Ints, space: Bools, starts: Ints) -> list[str]:
    """The text of each run of tokens, given where the runs start. No run is empty."""
    plain, variant = np.array(strings, object), spaced_codes(len(strings), codes, space, starts)
    return "".join(np.concatenate([plain, plain + " ", plain + "\n"]).take(variant).tolist()).split("\n")[:-1]


def with_nulls(values: pl.Series, rows: Ints, size: int) -> pl.Series:
    """A series that has the values in these rows, and null in the others."""
    picks = np.full(size, len(values))
    picks[rows] = np.arange(len(values))
    return values.extend_constant(None, 1).gather(picks)
