"""One annotated document in each format that can hold it."""

import json

TITLE, ABSTRACT = "Zinc heals wounds.", "Lithium causes renal and hepatic failure."
TEXT = f"{TITLE} {ABSTRACT}"
SPANS = [
    (0, 4, "Chemical", "C2"),
    (11, 17, "Disease", "D3"),
    (19, 26, "Chemical", "C1"),
    (34, 59, "Disease", "D1|D2"),
]
FACTS = [("C1", "CID", "D1"), ("C1", "CID", "D2")]


def _lines(*lines):
    return "\n".join(lines) + "\n"


def _xml_passage(name, start, text, numbers):
    return _lines(
        f'<passage><infon key="type">{name}</infon><offset>{start}</offset><text>{text}</text>',
        *(
            f'<annotation id="{i}"><infon key="type">{kind}</infon><infon key="MESH">{linked}</infon>'
            f'<location offset="{first}" length="{end - first}"/><text>{TEXT[first:end]}</text></annotation>'
            for i, (first, end, kind, linked) in enumerate(SPANS, 1)
            if i in numbers
        ),
        "</passage>",
    )


def _json_passage(name, start, text, numbers):
    annotations = [
        {
            "id": str(i),
            "infons": {"type": kind, "identifier": linked},
            "text": TEXT[first:end],
            "locations": [{"offset": first, "length": end - first}],
        }
        for i, (first, end, kind, linked) in enumerate(SPANS, 1)
        if i in numbers
    ]
    return {"infons": {"type": name}, "offset": start, "text": text, "annotations": annotations}


_PASSAGES = [("title", 0, TITLE, (1, 2)), ("abstract", 19, ABSTRACT, (3, 4))]
_BIOC = {
    "id": "d1",
    "passages": [_json_passage(*each) for each in _PASSAGES],
    "relations": [{"infons": {"type": "CID"}, "nodes": [{"refid": "3"}, {"refid": "4"}]}],
}
_RECORD = {
    "id": "d1",
    "text": TEXT,
    "entities": [dict(zip(("start", "end", "type", "id"), span, strict=True)) for span in SPANS],
    "relations": [dict(zip(("subject_id", "relation", "object_id"), fact, strict=True)) for fact in FACTS],
}
_CELLS = (value if isinstance(value, str) else json.dumps(value) for value in _RECORD.values())

SAMPLES = {
    "d1.pubtator": _lines(
        f"d1|t|{TITLE}",
        f"d1|a|{ABSTRACT}",
        *(f"d1\t{first}\t{end}\t{TEXT[first:end]}\t{kind}\t{linked}" for first, end, kind, linked in SPANS),
        *(f"d1\t{relation}\t{subject}\t{target}" for subject, relation, target in FACTS),
    ),
    "d1.ann": _lines(
        *(
            f"T{i}\t{kind} {first} {end}\t{TEXT[first:end]}"
            for i, (first, end, kind, _) in enumerate(SPANS, 1)
        ),
        *(
            f"N{each}\tReference T{i} {each}\tx"
            for i, span in enumerate(SPANS, 1)
            for each in span[3].split("|")
        ),
        "R1\tCID Arg1:T3 Arg2:T4",
    ),
    "d1.xml": _lines(
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<!DOCTYPE collection SYSTEM "BioC.dtd">',
        "<collection><source/>",
        "<document><id>d1</id>",
        *(_xml_passage(*each) for each in _PASSAGES),
        '<relation><infon key="type">CID</infon>',
        '<node refid="3" role=""/><node refid="4" role=""/></relation>',
        "</document></collection>",
    ),
    "d1.json": json.dumps({"source": "", "documents": [_BIOC]}, indent=1),
    "d1.jsonl": _lines(json.dumps(_RECORD)),
    "d1.csv": _lines(",".join(_RECORD), ",".join('"' + cell.replace('"', '""') + '"' for cell in _CELLS)),
}
