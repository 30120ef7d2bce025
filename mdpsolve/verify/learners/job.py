"""What a grading process is asked to do."""

from pathlib import Path
from typing import Any, NamedTuple


class Job(NamedTuple):
    file: Path
    function: str
    is_rule: bool
    algorithm: str
    options: dict[str, Any]
    import_seconds: float
