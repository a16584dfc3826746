"""The copies of dictionaries that a saved pipeline keeps."""

from __future__ import annotations

from pathlib import Path
from xml.sax.saxutils import quoteattr

from ruledsl.compiler.loading import is_ontology
from ruledsl.compiler.program import Program
from ruledsl.files import os_errors, whole_file


def copy_dictionaries(program: Program, folder: Path) -> dict[str, str]:
    """Copy each dictionary with what it imports, and give each copy's path from the folder."""
    copies: dict[str, str] = {}
    contents: dict[Path, bytes] = {}
    for number, file in enumerate(dict.fromkeys(file for _, file in program.loaded.dictionaries), 1):
        copies[file] = f"dictionaries/{number}/{Path(file).name}"
        sources = {(copy := folder / copies[file]): Path(file)}
        if is_ontology(file):
            from ruledsl.corpus.knowledge.statements import CATALOG, Statements

            entries = []
            for at, (iri, path) in enumerate(Statements([file], with_sources=True).imported.items(), 1):
                sources[copy.with_name(name := f"import-{at}{path.suffix}")] = path
                entries.append(f'<uri name={quoteattr(iri)} uri="{name}"/>')
            contents[copy.with_name(CATALOG)] = f"<catalog>{''.join(entries)}</catalog>".encode()
        with os_errors(file):
            contents |= {target: source.read_bytes() for target, source in sources.items()}
    # All are read first, since a pipeline may be saved where it was loaded from.
    for target, data in contents.items():
        with os_errors(target):
            target.parent.mkdir(parents=True, exist_ok=True)
        with whole_file(target) as stream:
            stream.write(data)
    return copies
