"""Exact solutions and Bellman equations of finite Markov decision processes."""

from mdpsolve.bellman.equations import Equations, bellman_equations
from mdpsolve.bellman.matrix import MatrixForm, matrix_form
from mdpsolve.errors import MDPError
from mdpsolve.formats.certificate import save_certificate
from mdpsolve.formats.files import bundled_models, load, load_policy, save
from mdpsolve.formats.grid import gridworld
from mdpsolve.learning.api import learn
from mdpsolve.learning.estimates import Estimates
from mdpsolve.model.mdp import MDP
from mdpsolve.render.latex import to_latex
from mdpsolve.render.plots import plot_learning
from mdpsolve.render.progress_line import show_progress
from mdpsolve.render.region_plot import plot_regions
from mdpsolve.render.tables import to_table
from mdpsolve.solvers.api import solve
from mdpsolve.solvers.average import solve_average
from mdpsolve.solvers.blackwell import solve_blackwell
from mdpsolve.solvers.conditions import optimality_conditions
from mdpsolve.solvers.evaluation import evaluate
from mdpsolve.solvers.greedy import epsilon_greedy
from mdpsolve.solvers.optimal_policies import count_optimal_policies, optimal_policies
from mdpsolve.solvers.parametric import solve_parametric
from mdpsolve.solvers.policy_order import compare_policies, regret
from mdpsolve.solvers.regions import Region, Regions
from mdpsolve.solvers.results import Evaluation, LongRun, Solution
from mdpsolve.solvers.soft import solve_epsilon_soft
from mdpsolve.solvers.teaching import Step, Sweep, policy_evaluation, policy_iteration, value_iteration
from mdpsolve.solvers.variance import return_variance
from mdpsolve.verify.certificates import check_certificate
from mdpsolve.verify.convergence import compare
from mdpsolve.verify.improvement import check_improvement
from mdpsolve.verify.report import Report

__all__ = [
    "MDP",
    "Equations",
    "Estimates",
    "Evaluation",
    "LongRun",
    "MDPError",
    "MatrixForm",
    "Region",
    "Regions",
    "Report",
    "Solution",
    "Step",
    "Sweep",
    "bellman_equations",
    "bundled_models",
    "check_certificate",
    "check_improvement",
    "compare",
    "compare_policies",
    "count_optimal_policies",
    "epsilon_greedy",
    "evaluate",
    "gridworld",
    "learn",
    "load",
    "load_policy",
    "matrix_form",
    "optimal_policies",
    "optimality_conditions",
    "plot_learning",
    "plot_regions",
    "policy_evaluation",
    "policy_iteration",
    "regret",
    "return_variance",
    "save",
    "save_certificate",
    "show_progress",
    "solve",
    "solve_average",
    "solve_blackwell",
    "solve_epsilon_soft",
    "solve_parametric",
    "to_latex",
    "to_table",
    "value_iteration",
]
