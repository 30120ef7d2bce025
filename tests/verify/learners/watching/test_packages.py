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
    def __array__(self, *_, **__): return self._values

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


def test_a_gamma_that_no_variable_shows_is_measured(tmp_path):
    code = one_step(target="r + math.cos(1 / 2) * ahead * (not terminated)").replace(" gamma=0.9,", "")
    report = verified(tmp_path, script({"learn": code}), "q_learning")
    assert report and "gamma 0.877583" in report.reasons[0], report


def test_what_a_library_has_made_of_train_is_not_called(tmp_path):
    assert verified(tmp_path, "import operator\ntrain = operator.itemgetter(0)\n").verdict == "inconclusive"


def test_a_wrapper_of_its_own_may_reset_for_it(tmp_path):
    wrapper = """
class Endless(gym.Wrapper):
    def step(self, action):
        state, reward, over, _, info = self.env.step(action)
        return self.env.reset()[0] if over else state, reward, over, False, info
"""
    code = one_step(env="Endless(gym.make('FrozenLake-v1'))", done="False", target="r + gamma * ahead")
    assert verified(tmp_path, script({"learn": code}, wrapper), "q_learning").verdict != "fail"


REMEMBERED = """
class Model(dict):
    def predict(self, pair):
        return self[pair]
"""
PLANS = """Q[s][a] += alpha * (target - Q[s][a])
model[s, a] = r, s2, terminated
for _ in range(3):
    x, y = random.choice([*model])
    reward, next_state, end = model.predict((x, y))
    Q[x][y] += alpha * (reward + DISCOUNT * max(Q[next_state]) * (not end) - Q[x][y])"""


def test_a_learnt_model_is_no_environment(tmp_path):
    code = script({"learn": one_step(setup="model = Model()", update=PLANS)}, REMEMBERED)
    assert verified(tmp_path, code.replace("DISCOUNT", "gamma"), "dyna_q")
    assert not verified(tmp_path, code.replace("DISCOUNT", "1"))
