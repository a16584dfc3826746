"""The index of a stored corpus: which of its parts have each word, lemma, tag, label, feature and entity.

An entry is 64 bits: a hash of the attribute and value, then a part's number. Entries are sorted in runs,
so that writing takes little memory, and a run is cut into compressed pages.
"""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from hashlib import blake2b

import numpy as np

from ruledsl.arrays import Bits, Bools, Ints, changes, offsets, ranges
from ruledsl.compiler.ir import Values
from ruledsl.compiler.prefilter import ENTITY_TYPE
from ruledsl.corpus.columns import Column
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.formats.parquet import Extent
from ruledsl.corpus.formats.stored.directory import CheckedFile, Directory, IndexPage, altered
from ruledsl.corpus.spans import ENTITY, ID_SEPARATOR

RUN_ENTRIES = 4_000_000
PAGE_ENTRIES = 8_192

_PLAIN = ("form", "lemma", "pos", "tag", "dep", "ent")
_PART_BITS = np.uint64(24)
_PART_MASK = np.uint64(2**24 - 1)


def _keys(terms: Iterable[str]) -> Bits:
    """The hashes of terms such as `lemma=be`, in an entry's upper bits."""
    hashes = (blake2b(term.encode(errors="surrogatepass"), digest_size=8).digest() for term in terms)
    keys: Bits = np.frombuffer(b"".join(hashes), "<u8") << _PART_BITS
    return keys


def _terms(attribute: str, value: str) -> list[str]:
    if attribute == "id":
        return [f"id={each.strip()}" for each in value.split(ID_SEPARATOR)]
    if attribute in ("ent", ENTITY_TYPE):
        return [f"{ENTITY_TYPE}={value.lower()}", *[f"ent={value}"] * (attribute == "ent")]
    if attribute == "feats":
        pairs = (feature.partition("=") for feature in value.split("|"))
        return [
            f"{name}={each}" for name, _, values in pairs for each in {values, *values.split(",")} if each
        ]
    # A form in lower case is its own `lower`.
    lower = [f"lower={value.lower()}"] if attribute == "form" and value != value.lower() else []
    return [f"{attribute}={value}", *lower]


def _column_entries(attribute: str, column: Column, part: Ints) -> Bits:
    terms = [_terms(attribute, value) for value in column.vocabulary.strings]
    counts = np.array([*map(len, terms)], np.intp)
    pairs = np.sort(part * len(terms) + column.codes)
    part, code = np.divmod(pairs[changes(pairs)], max(len(terms), 1))
    row, term = ranges(offsets(counts).take(code), counts.take(code))
    return _keys(each for listed in terms for each in listed).take(term) | part.take(row).astype(np.uint64)


def entries(corpus: Corpus, part: Ints) -> Bits:
    """The entries of a corpus whose words lie in these parts."""
    _, dependent, label = corpus.enhanced
    spans = corpus.spans.frame.filter(layer=ENTITY)
    marked = part.take(spans["first"].to_numpy())
    return np.concatenate(
        [
            *(_column_entries(name, corpus.columns[name], part) for name in (*_PLAIN, "feats")),
            _column_entries("enhanced", label, part.take(dependent)),
            _column_entries(ENTITY_TYPE, Column.of(spans["type"]), marked),
            _column_entries("id", Column.of(spans["id"]), marked),
        ]
    )


class IndexWriter:
    """Gathers entries, and gives each page to `write`."""

    def __init__(self, write: Callable[[bytes], Extent]) -> None:
        self._write = write
        self._held: list[Bits] = []
        self._pages: list[IndexPage] = []

    def add(self, entries: Bits) -> None:
        self._held.append(entries)
        if sum(map(len, self._held)) >= RUN_ENTRIES:
            self.flush()

    def flush(self) -> list[IndexPage]:
        """Write what is held. Returns all the pages so far."""
        run, self._held = np.sort(np.concatenate([np.empty(0, np.uint64), *self._held])), []
        run = run[changes(run)]
        for page in (run[start : start + PAGE_ENTRIES] for start in range(0, len(run), PAGE_ENTRIES)):
            steps = np.diff(page, prepend=np.uint64(0)).astype("<u8")
            low, high = (page[[0, -1]] >> _PART_BITS).tolist()
            self._pages.append(IndexPage(self._write(zlib.compress(steps.tobytes(), 1)), low, high))
        return self._pages


def is_indexed(attribute: str, values: Values) -> bool:
    """A feature's name is capitalised. That a word lacks a feature or an id is not recorded."""
    optional = attribute[:1].isupper() or attribute in ("id", ENTITY_TYPE)
    return not values.regexes and ("" not in values.words if optional else attribute in (*_PLAIN, "lower"))


class WordIndex:
    """Looks values up. With `enhanced`, a label may also be that of an enhanced edge."""

    def __init__(self, file: CheckedFile, directory: Directory, enhanced: bool) -> None:
        self._file, self._pages, self._size = file, directory.pages, len(directory.parts)
        self._bounds = np.array([page[1:] for page in self._pages], np.uint64).reshape(-1, 2).T << _PART_BITS
        self._also = {"lower": "form", "dep": "enhanced" if enhanced else "dep"}
        self._page = lru_cache(256)(self._read)

    def _read(self, number: int) -> Bits:
        try:
            data = zlib.decompressobj().decompress(self._file.read(self._pages[number].extent), 2**24)
            return np.frombuffer(data, "<u8").cumsum()
        except (zlib.error, ValueError):
            raise altered(self._file.source) from None

    def _found(self, keys: Bits) -> Iterator[Bits]:
        low, high = self._bounds
        for number in np.flatnonzero(keys.searchsorted(low) < keys.searchsorted(high, "right")).tolist():
            page = self._page(number)
            own = keys[keys.searchsorted(low[number]) : keys.searchsorted(high[number], "right")]
            first = page.searchsorted(own)
            yield page.take(ranges(first, page.searchsorted(own | _PART_MASK, "right") - first)[1])

    def parts(self, attribute: str, values: Values) -> Bools:
        """Which parts may have one of these values."""
        marks = np.full(self._size, not is_indexed(attribute, values))
        if not marks.any():
            words = [word for word in values.words if attribute != "lower" or word == word.lower()]
            names = {attribute, self._also.get(attribute, attribute)}
            for found in self._found(np.sort(_keys(f"{name}={word}" for name in names for word in words))):
                marks.put((found & _PART_MASK).astype(np.intp), True, mode="clip")
        return marks
