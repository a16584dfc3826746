import numpy as np

from ruledsl.corpus.columns import Column


def test_the_kept_places_of_strings_are_those_of_a_scan():
    rng = np.random.default_rng(0)
    column = Column.of(map(str, rng.zipf(1.5, 5000) % 200))
    masks = rng.random((120, len(column.vocabulary))) < 0.01
    for mask in (*masks, *masks):
        assert column.tokens(mask).tolist() == [i for i, code in enumerate(column.codes) if mask[code]]
