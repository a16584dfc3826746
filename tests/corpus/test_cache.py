"""Text is parsed once."""

import pytest

import ruledsl
from ruledsl.corpus.formats.stored import to_frame
from ruledsl.corpus.text import cache, parsing

pytestmark = pytest.mark.model

LINES = [f"Dose {number} of zinc heals wounds." for number in range(120)]


@pytest.fixture
def parsed(monkeypatch, tmp_path):
    """The shards that are really parsed, with a new cache and small shards."""
    shards, parse_shard = [], parsing.parse_shard
    monkeypatch.setenv("RULEDSL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(parsing, "_SHARD_WORDS", 60)
    monkeypatch.setattr(parsing, "parse_shard", lambda shard: shards.append(shard) or parse_shard(shard))
    return shards


def read(lines=LINES, **options):
    return to_frame(ruledsl.read(text="\n".join(lines), **{"lines": True} | options)).rows()


def test_a_second_run_parses_nothing(parsed):
    first = read()
    count = len(parsed)
    assert read() == first and len(parsed) == count > 5


def test_an_edit_parses_only_its_surroundings(parsed):
    read()
    parsed.clear()
    assert read([*LINES[:30], "Rest helps.", *LINES[30:]])[30 * 7][2] == "Rest helps."
    assert 1 <= len(parsed) <= 3


def test_a_fuller_parse_serves_and_other_options_do_not(parsed):
    read(attributes=frozenset({"lemma"}))
    count = len(parsed)
    read(attributes=frozenset({"pos"}))
    assert len(parsed) == count
    read(attributes=frozenset({"ent"}))
    read(attributes=frozenset({"ent"}), pretokenized=True)
    assert len(parsed) == 3 * count


def test_a_damaged_entry_is_parsed_again(parsed):
    first = read()
    parsed.clear()
    (_, _, one), (_, _, other), *_ = cache.entries()
    one.write_bytes(b"")
    data = bytearray(other.read_bytes())
    data[len(data) // 2] ^= 1
    other.write_bytes(data)
    assert read() == first and len(parsed) == 2


def test_the_cache_is_bounded_and_can_be_cleared(parsed, monkeypatch, cli):
    monkeypatch.setattr(cache, "capacity", lambda: 30_000)
    read()
    assert 0 < sum(size for _, size, _ in cache.entries()) <= 30_000
    assert cli("cache", "--clear").status == 0 and cache.entries() == []


def test_an_interrupted_parse_resumes_even_past_the_bound(parsed, monkeypatch, write, tmp_path):
    text, output, counting = (
        write("a.txt", "\n".join(LINES)),
        tmp_path / "out" / "a.parquet",
        parsing.parse_shard,
    )
    output.parent.mkdir()
    monkeypatch.setattr(cache, "capacity", lambda: 10_000)

    def interrupted(shard):
        if len(parsed) == 5:
            raise KeyboardInterrupt
        return counting(shard)

    monkeypatch.setattr(parsing, "parse_shard", interrupted)
    with pytest.raises(KeyboardInterrupt):
        ruledsl.parse(text, output, lines=True)
    assert list(output.parent.iterdir()) == []
    monkeypatch.setattr(parsing, "parse_shard", counting)
    ruledsl.parse(text, output, lines=True)
    assert [line for shard in parsed for line, *_ in shard.texts] == LINES
    assert len(ruledsl.read(output)) == len(LINES)
    assert sum(size for _, size, _ in cache.entries()) <= 10_000
