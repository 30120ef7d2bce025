"""The searches on models that are wide enough to be pruned in bulk, against their definitions."""

import random

import networkx as nx
import numpy as np
import pytest

from mdpsolve.model.mdp import table_of
from mdpsolve.model.rows import rational_rows
from mdpsolve.solvers.structure.reachability import end_components, surely_reaching
from tests.support import model_of


def wide_model(seed):
    """The rows of a random model with many ends, and the state and successors of each pair."""
    rng = random.Random(seed)
    table = table_of(
        model_of(
            [
                (state, action, to, "1/2", 0)
                for state in range(500)
                for action in range(rng.randint(1, 3))
                for to in rng.choices(range(rng.choice([40, 500, 700])), k=2)
            ]
        )
    )
    successors = np.split(table.successor, table.first_outcome[1:-1])
    return rational_rows(table), [(int(s), set(to.tolist())) for s, to in zip(table.owner, successors, strict=True)]


def graph_of(pairs, size):
    graph = nx.empty_graph(size, nx.DiGraph)
    graph.add_edges_from((state, to) for state, successors in pairs for to in successors)
    return graph


@pytest.mark.parametrize("seed", range(5))
def test_end_components_are_what_remains_once_no_pair_leaves_its_component(seed):
    rows, pairs = wide_model(seed)
    kept, before = pairs, None
    while kept != before:
        parts = nx.strongly_connected_components(graph_of(kept, rows.state_count))
        home = {state: part for part in parts for state in part}
        before, kept = kept, [(state, successors) for state, successors in kept if successors <= home[state]]
    assert [pairs[k] for k in np.flatnonzero(end_components(rows, rows.all_pairs())[0])] == kept


@pytest.mark.parametrize("seed", range(5))
def test_a_target_is_sure_where_it_can_be_reached_without_leaving_such_states(seed):
    rows, pairs = wide_model(seed)
    targets = rows.terminal & (np.arange(rows.state_count) % 3 == 0)
    sure, before = set(range(rows.state_count)), None
    while sure != before:
        backwards = graph_of([pair for pair in pairs if pair[1] <= sure], rows.state_count).reverse()
        before, sure = sure, set().union(*nx.bfs_layers(backwards, np.flatnonzero(targets).tolist()))
    assert set(np.flatnonzero(surely_reaching(rows, targets)).tolist()) == sure
