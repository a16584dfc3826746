"""Reading any mix of inputs as a stream of batches, or as one corpus."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, groupby

from ruledsl import activity
from ruledsl.corpus.batching import BATCH_WORDS, collect, pooled
from ruledsl.corpus.conllu import read_conllu
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.formats.docbin import read_docbin
from ruledsl.corpus.formats.jsonl import jsonl_passages
from ruledsl.corpus.formats.stored import read_stored
from ruledsl.corpus.inputs import Input, InputFormat, find_files, open_input
from ruledsl.corpus.options import ReadOptions
from ruledsl.corpus.skipping import Invalid
from ruledsl.corpus.streams import text_blocks
from ruledsl.corpus.text.parsing import parse_passages
from ruledsl.corpus.text.passages import Passage, text_passages
from ruledsl.files import StrPath

_RAW_BATCH_WORDS = 50_000  # Parsing is slow, and results should appear as it goes.


def _passages(given: Input, options: ReadOptions, invalid: Invalid) -> Iterator[Passage]:
    blocks = text_blocks(given.chunks, given.source, options.encoding)
    if given.format is InputFormat.JSONL:
        return jsonl_passages(blocks, options, invalid)
    return text_passages((block.data.decode() for block in blocks), given.source, options)


def _read_raw(inputs: Iterable[Input], options: ReadOptions, invalid: Invalid) -> Iterator[Corpus]:
    passages = chain.from_iterable(_passages(given, options, invalid) for given in inputs)
    return pooled(parse_passages(passages, options, invalid), _RAW_BATCH_WORDS)


def _read_docbins(inputs: Iterable[Input], _options: ReadOptions, _invalid: Invalid) -> Iterator[Corpus]:
    return pooled(chain.from_iterable(map(read_docbin, inputs)))


def _read_stored(inputs: Iterable[Input], options: ReadOptions, _invalid: Invalid) -> Iterator[Corpus]:
    return pooled(chain.from_iterable(read_stored(given, options) for given in inputs), BATCH_WORDS // 2)


# A reader takes a run of files, so that it can put small ones into one batch.
_READERS: dict[InputFormat, Callable[[Iterable[Input], ReadOptions, Invalid], Iterator[Corpus]]] = {
    InputFormat.CONLLU: read_conllu,
    InputFormat.DOCBIN: _read_docbins,
    InputFormat.STORED: _read_stored,
    InputFormat.JSONL: _read_raw,
    InputFormat.TEXT: _read_raw,
}


def _batches(files: list[str], options: ReadOptions) -> Iterator[Corpus]:
    invalid = Invalid(options.skip_invalid)
    inputs = (open_input(file, options.encoding) for file in files)
    for reader, run in groupby(inputs, lambda given: _READERS[given.format]):
        for corpus in filter(len, reader(run, options, invalid)):
            activity.report("read", len(corpus.head))
            yield corpus
    activity.report("done")
    invalid.warn()


def read_batches(inputs: Sequence[StrPath], options: ReadOptions) -> Iterator[Corpus]:
    """The sentences of files, folders or `-`, in order. No batch is empty. A missing file fails at once."""
    return _batches(find_files(inputs), options)


def parse_text(text: str, options: ReadOptions, source: str) -> Corpus:
    """Parse a string as if it were a text file."""
    return collect(parse_passages(text_passages([text], source, options), options, None))
