import subprocess
import sys


def test_a_textbook_model_is_solved_without_scipy():
    program = (
        "import sys, mdpsolve as ms\n"
        "ms.solve(ms.load('student')), ms.solve(ms.load('frozenlake'), 0.9)\n"
        "print('scipy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"
