"""CaRB's and BenchIE's metrics in plain loops. A triple is (sentence, subject, relation, object)."""

from collections import Counter
from itertools import product

BE = {"be", "is", "am", "are", "was", "were", "been", "being"}


def _overlap(one, other):
    return sum((Counter(one) & Counter(other)).values())


def _basic(relation, arguments, their_relation, their_arguments):
    matched = _overlap(relation, their_relation)
    matched += their_relation.count("be") > relation.count("be") and not BE.isdisjoint(relation)
    if not matched or len(their_arguments) < len(arguments):
        return 0, 0
    used = their_arguments[: len(arguments)]
    matched += sum(map(_overlap, arguments, used))
    return matched / sum(map(len, [their_relation, *used])), matched / sum(map(len, [relation, *arguments]))


def _compare(label, triple):
    (relation, arguments), (theirs, given) = (
        (r.split(), [s.split(), o.split()][: 2 if o else 1 if s else 0]) for _, s, r, o in (label, triple)
    )
    result = _basic(relation, arguments, theirs, given)
    if any(word in label[2] for word in ("said", "told", "added", "adds", "says")):
        result = max(result, _basic(relation, arguments, theirs, given[::-1]))
    return result


def carb(labels, triples):
    """The credit towards precision, and towards recall."""
    precision = recall = 0
    for sentence in {label[0] for label in labels}:
        theirs = [triple for triple in triples if triple[0] == sentence]
        table = [[_compare(label, triple) for triple in theirs] for label in labels if label[0] == sentence]
        recall += sum(max((r for _, r in row), default=0) for row in table)
        rows, columns = list(range(len(table))), list(range(len(theirs)))
        while rows and columns:
            row, column = max(product(rows, columns), key=lambda at: table[at[0]][at[1]][0])
            precision += table[row][column][0]
            rows.remove(row)
            columns.remove(column)
    return precision, recall


def forms(slot):
    """Every form of a BenchIE slot."""
    tokens, options = slot.split(" "), []
    while tokens:
        token = tokens.pop(0)
        if "[" in token and any("]" in each for each in [token, *tokens]):
            group = [token]
            while "]" not in group[-1]:
                group.append(tokens.pop(0))
            options.append([[], group])
        elif "[" not in token and "]" not in token:
            options.append([[token]])
    texts = (" ".join(token for unit in kept for token in unit) for kept in product(*options))
    return {text.replace("[", "").replace("]", "").strip() for text in texts}
