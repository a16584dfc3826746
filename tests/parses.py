"""Parsed sentences written compactly, so that tests need no spaCy model."""


def conllu(*sentences):
    """CoNLL-U for sentences whose words are `form/head/label[/pos[/lemma[/feats]]]`, heads counting from 1.

    A sentence may start with comment lines, such as `# triple = a | b | c`. `NOUN:NNS` gives a tag too.
    """
    blocks = []
    for sentence in sentences:
        *rows, words = (line.strip() for line in sentence.strip().splitlines())
        for number, word in enumerate(words.split(), 1):
            form, head, label, *rest = word.split("/")
            pos, lemma, feats = [*rest, *["X", form.lower(), "_"][len(rest) :]]
            pos, _, tag = pos.partition(":")
            rows.append(f"{number}\t{form}\t{lemma}\t{pos}\t{tag or '_'}\t{feats}\t{head}\t{label}\t_\t_")
        blocks.append("\n".join(rows) + "\n\n")
    return "".join(blocks)
