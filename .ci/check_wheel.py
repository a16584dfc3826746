"""Fail if a wheel lacks any file of the source folders: python .ci/check_wheel.py WHEEL"""

import sys
from pathlib import Path
from zipfile import ZipFile

ROOT = Path(__file__).parent.parent
PLACES = {"ruledsl": "ruledsl", "grammar": "ruledsl/grammar", "rules": "ruledsl/rules"}

expected = {
    f"{place}/{path.relative_to(ROOT / folder).as_posix()}"
    for folder, place in PLACES.items()
    for path in (ROOT / folder).rglob("*")
    if path.is_file()
    and not any(part.startswith((".", "__pycache__")) for part in path.relative_to(ROOT).parts)
}
with ZipFile(sys.argv[1]) as wheel:
    missing = sorted(expected - set(wheel.namelist()))
if missing:
    sys.exit(
        "\n  ".join(["The wheel lacks these; see `packages` and `package-data` in pyproject.toml:", *missing])
    )
print(f"The wheel has all {len(expected)} source files.")
