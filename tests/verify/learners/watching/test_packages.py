"""Programs that use other packages, wherever those are installed, and Python's newer kinds of class."""

from tests.verify.learners.drivers.test_forms import STEPWISE
from tests.verify.learners.drivers.test_functions import HEAD
from tests.verify.learners.watching.programs import one_step, script, verified

TENSORS = """
import importlib.machinery, numpy

assert isinstance(__loader__, importlib.machinery.SourceFileLoader)

class Tensor:
    def __init__(self, values): self._values = values
    def __getitem__(self, key): return self._values[key]
    def detach(self): return self
    def cpu(self): return self
    def numpy(self): return self._values

def zeros(*shape):
    return Tensor(numpy.zeros(shape))
"""


def test_a_package_in_another_folder_is_no_part_of_the_program_and_its_tensor_is_a_table(tmp_path, monkeypatch):
    for name in ("home/tensors", "home/tensors-1.dist-info", "work"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "home/tensors/__init__.py").write_text("from .core import *")
    (tmp_path / "home/tensors/core.py").write_text(TENSORS)
    monkeypatch.syspath_prepend(tmp_path / "home")
    text = script({"learn": one_step(table="tensors.zeros(16, 4)")}, "import tensors\n")
    assert verified(tmp_path / "work", text, "q_learning")


def test_a_typed_dict_and_a_protocol_are_no_trouble(tmp_path):
    kinds = "import typing\nclass Note(typing.TypedDict):\n    count: int\nclass Sized(typing.Protocol):\n    n: int\n"
    agent = STEPWISE.replace("        return pick", "        self.note = Note(count=1), Sized\n        return pick")
    assert verified(tmp_path, HEAD + kinds + agent, "q_learning")
