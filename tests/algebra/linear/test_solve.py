"""Every route through the exact solver, against FLINT's dense one."""

import itertools
import math
import random
import sys
from dataclasses import replace
from operator import mul

import numpy as np
import pytest
from flint import fmpq, fmpq_mat
from gmpy2 import lcm, mpq, mpz

from mdpsolve.algebra.linear.elimination import Equation, FillInError, eliminate
from mdpsolve.algebra.linear.floating import factor
from mdpsolve.algebra.linear.lifting import Division, Residues, lift
from mdpsolve.algebra.linear.recognition import denominator_of
from mdpsolve.algebra.linear.relays import Bypass
from mdpsolve.algebra.linear.solve import solve_exactly
from mdpsolve.algebra.linear.system import System
from mdpsolve.algebra.linear.tearing import from_a_few
from mdpsolve.algebra.linear.updates import updated
from mdpsolve.algebra.sparse import Sparse, objects


def random_system(seed, sizes, weight=50, slack=20, constant=100):
    """Blocks of the given sizes, each a cycle with random chords and links to earlier blocks."""
    rng, links, low = random.Random(seed), [], 0
    for size in sizes:
        for row in range(low, low + size):
            targets = [
                low + (row + 1 - low) % size,
                rng.randrange(low + size),
                *rng.choices(range(low, low + size), k=3),
            ]
            links += [(row, target, rng.randint(1, weight)) for target in targets]
        low += size
    rows, columns, weights = zip(*links, strict=True)
    coupling = Sparse.summing(np.array(rows), np.array(columns), objects(weights), (low, low))
    diagonal = coupling.dot(np.ones(low, dtype=object)) + objects(rng.randint(1, slack) for _ in range(low))
    return System(diagonal, coupling, objects(rng.randint(-constant, constant) for _ in range(low)))


def by_flint(system):
    matrix = fmpq_mat(system.size, system.size)
    for row, value in enumerate(system.diagonal):
        matrix[row, row] = value
    for row, column, value in zip(system.coupling.row, system.coupling.column, system.coupling.entry, strict=True):
        matrix[row, column] -= value
    solution = matrix.solve(fmpq_mat(system.size, 1, list(map(fmpq, system.constant))))
    return [mpq(int(entry.p), int(entry.q)) for entry in solution.entries()]


def fractions(vector):
    return [mpq(value, vector.denominator) for value in vector.scaled]


@pytest.mark.parametrize("expansion", [Division, Residues])
@pytest.mark.parametrize(
    "shape",
    [
        {},
        {"weight": 10**4},
        {"weight": 10**10},
        *({"weight": 2**length, "slack": 2 ** (length - 1)} for length in (55, 58, 61, 66, 75, 85, 86, 200, 1100)),
        {"weight": 2**70, "slack": 2**55, "constant": 10**60},
        {"constant": 10**200},
        {"constant": 0},
    ],
    ids=str,
)
def test_lifting_finds_the_solution(expansion, shape):
    for seed in range(5):
        system = random_system(seed, [30], **shape).without_self_terms()
        assert fractions(lift(expansion(system))) == by_flint(system)


@pytest.mark.parametrize("sizes", [[1], [60], [20, 1, 1, 30]], ids=str)
def test_a_few_unknowns_give_back_all_of_a_planted_solution(sizes):
    rng, system, asked = random.Random(0), random_system(0, sizes), []
    planted = objects(rng.randint(-(10**50), 10**50) for _ in range(system.size))
    system = System(system.diagonal, system.coupling, system.apply(planted))
    found = from_a_few(system, 7, lambda chosen: asked.extend(chosen) or 7 * planted[chosen])
    assert found.tolist() == (7 * planted).tolist()
    assert len(asked) <= system.size / 2


def test_lifting_finds_a_small_factor_that_only_one_unknown_has():
    for seed in range(40):
        rng, system = random.Random(seed), random_system(seed, [30]).without_self_terms()
        doubled = System(system.diagonal * 2, system.coupling.with_entries(system.coupling.entry * 2), None)
        twice = objects(2 * rng.randint(-9, 9) + (row == seed % 30) for row in range(30))
        halves = System(doubled.diagonal, doubled.coupling, system.apply(twice))
        assert fractions(lift(Division(halves))) == [mpq(value, 2) for value in twice]


def test_a_dense_block_of_long_entries_gives_back_a_planted_solution():
    rng, size = random.Random(0), 20
    rows, columns = np.indices((size, size)).reshape(2, -1)
    coupling = Sparse.summing(rows, columns, objects(rng.getrandbits(70) for _ in rows), (size, size))
    system = System(coupling.dot(np.ones(size, dtype=object)) * 2, coupling, None)
    planted = objects(mpq(rng.randint(-99, 99), rng.randint(1, 99)) for _ in range(size))
    assert fractions(solve_exactly(System(system.diagonal, coupling, system.apply(planted)))) == list(planted)


@pytest.mark.parametrize("lengths", [[0], [90], [0, 70, 130], [480]], ids=str)
@pytest.mark.parametrize("slack", [3, 10**4])
def test_a_division_in_limbs_finds_the_solution(lengths, slack):
    rng, size = random.Random(0), 12
    rows, columns = np.nonzero(~np.eye(size, dtype=bool))
    length = [rng.choice(lengths) + 20 for _ in range(size)]
    coupling = Sparse.summing(rows, columns, objects(rng.getrandbits(length[row]) for row in rows), (size, size))
    diagonal = coupling.dot(np.ones(size, dtype=object)) * (slack + 1) // slack
    system = System(diagonal, coupling, objects(rng.randint(-(2**200), 2**200) for _ in range(size)))
    assert fractions(lift(Division(system, in_limbs=True))) == by_flint(system)


@pytest.mark.parametrize("slack", [10, 10**9], ids=["in limbs", "ill-conditioned"])
def test_a_large_dense_block_of_long_entries_gives_back_a_planted_solution(slack):
    rng, size = random.Random(0), 130
    rows, columns = np.indices((size, size)).reshape(2, -1)
    coupling = Sparse.summing(rows, columns, objects(rng.getrandbits(90) for _ in rows), (size, size))
    system = System(coupling.dot(np.ones(size, dtype=object)) * (slack + 1) // slack, coupling, None)
    planted = objects(mpq(rng.randint(-99, 99), rng.randint(1, 9)) for _ in range(size))
    assert fractions(solve_exactly(System(system.diagonal, coupling, system.apply(planted)))) == list(planted)


def test_floats_invert_a_large_random_block_well():
    system = random_system(0, [800])
    coupling = system.coupling.rounded_over(system.diagonal)
    planted = np.random.default_rng(0).random(800)
    assert factor(coupling)(planted - coupling.dot(planted)) == pytest.approx(planted, abs=1e-12)


def test_elimination_finds_the_solution_or_reports_fill_in():
    system = random_system(0, [25]).without_self_terms()
    assert eliminate(Equation.all_of(system)) == by_flint(system)
    with pytest.raises(FillInError):
        eliminate(Equation.all_of(system), most_updates=25)


@pytest.mark.parametrize(
    ("sizes", "shape"),
    [
        ([1] * 150, {}),
        ([1, 3, 2, 1] * 20, {}),
        ([2, 50, 1, 1, 45, 3], {}),
        ([42] * 10, {"weight": 2, "slack": 2}),
        ([220], {}),
        ([1, 50, 2], {"weight": 10**30}),
    ],
    ids=["acyclic", "small blocks", "mixed", "many large blocks", "sparse factors", "ill-conditioned"],
)
def test_block_systems_are_solved_in_any_numbering(sizes, shape):
    system = random_system(1, sizes, **shape)
    system = system.permuted(np.random.default_rng(0).permutation(system.size))
    assert fractions(solve_exactly(system)) == by_flint(system)


@pytest.mark.parametrize("length", [5, 300, 20_000])
def test_a_fraction_is_recognised_from_its_digits_and_noise_is_not(length):
    rng, modulus = random.Random(length), mpz(1) << (2 * length + 80)
    for _ in range(10):
        fraction = mpq(rng.getrandbits(length), rng.getrandbits(length) + 1)
        assert denominator_of([fraction * modulus // 1 + rng.randint(-99, 99)], modulus) == fraction.denominator
        assert denominator_of([mpz(rng.randrange(modulus))], modulus) is None


@pytest.mark.parametrize("modulus", [mpz(2) ** 200, mpz(3) ** 130], ids=["binary", "odd"])
def test_a_fraction_is_recognised_though_its_digits_share_a_factor_with_the_modulus(modulus):
    for above, below in itertools.product((-81, -64, 1, 5, 96), (1, 2, 7, 9, 64, 3**20, 2**40 + 1)):
        fraction = mpq(above, below)
        assert denominator_of([fraction * modulus // 1], modulus) == fraction.denominator
        if math.gcd(below, modulus) == 1:
            assert denominator_of([above * pow(below, -1, modulus)], modulus) == fraction.denominator


@pytest.mark.parametrize("length", [5, 300, 5000])
def test_two_fractions_show_their_denominator_with_fewer_digits(length):
    rng, modulus = random.Random(length), mpz(1) << (3 * length // 2 + 80)
    for _ in range(10):
        below = rng.getrandbits(length) + 1
        pair = [mpq(rng.getrandbits(length), below) for _ in range(2)]
        digits = [fraction * modulus // 1 + rng.randint(-99, 99) for fraction in pair]
        assert denominator_of(digits, modulus) == lcm(*(fraction.denominator for fraction in pair))
        noise = mpz(rng.randrange(modulus))
        assert denominator_of([noise, mpz(rng.randrange(modulus))], modulus) is None
        assert denominator_of([noise, 3 * noise], modulus) is None


@pytest.mark.parametrize("lengths", [[0, 0, 0, 2000], [0, 60], [0, 70, 100]], ids=str)
def test_rows_of_very_different_lengths_are_divided_together(lengths):
    rng, system = random.Random(0), random_system(0, [30]).without_self_terms()
    factors = objects(rng.getrandbits(rng.choice(lengths)) + 1 for _ in range(30))
    coupling = system.coupling.with_entries(system.coupling.entry * factors[system.coupling.row])
    system = System(system.diagonal * factors + 1, coupling, system.constant * factors + 1)
    assert fractions(lift(Division(system))) == by_flint(system)


def repeating_rows(rng, height, width, length):
    """Full rows, of which some hold the same objects."""
    kinds = [[rng.getrandbits(length) for _ in range(width)] for _ in range(height // 2)]
    dense = [rng.choice(kinds) for _ in range(height)]
    rows, columns = np.indices((height, width)).reshape(2, -1)
    return dense, Sparse.summing(rows, columns, objects(x for row in dense for x in row), (height, width))


@pytest.mark.parametrize("length", [10, 64, 130])
def test_twin_equations_are_solved_once(length):
    rng = random.Random(length)
    dense, coupling = repeating_rows(rng, 40, 40, length)
    diagonal = objects(2 * sum(row) for row in dense)
    system = System(diagonal, coupling, objects(d * rng.randint(-9, 9) + (rng.random() < 0.2) for d in diagonal))
    assert len(Bypass.of_twins(system).kept) < 30
    assert fractions(solve_exactly(system)) == by_flint(system)


def short_rows(rows, kind):
    """From the diagonal entry, the terms and the constant of each."""
    terms = [(row, *term) for row, (_, each, _) in enumerate(rows) for term in each.items()]
    row, column, entry = zip(*terms, strict=True)
    coupling = Sparse.summing(np.array(row), np.array(column), np.array(entry, dtype=kind), (len(rows), len(rows)))
    return System(np.array([d for d, _, _ in rows], dtype=kind), coupling, np.array([c for *_, c in rows], dtype=kind))


@pytest.mark.parametrize("kind", [np.int64, object])
def test_twins_are_found_among_short_rows(kind):
    rng = random.Random(0)
    shapes = [(10, {0: 9}), (11, {0: 9}), (10, {0: 4, 1: 5}), (10, {0: 5, 1: 4}), (10, {})]
    rows = [(*rng.choice(shapes), rng.randint(-30, 30)) for _ in range(200)]
    system = short_rows(rows, kind)
    assert len(Bypass.of_twins(system).kept) == len({(d, str(terms), c % d) for d, terms, c in rows})
    assert fractions(solve_exactly(system)) == by_flint(short_rows(rows, object))


def test_rows_that_share_only_a_hash_are_no_twins():
    entries = [1, 1 + sys.hash_info.modulus] * 40
    system = short_rows([(2**70, {0: entry}, 1) for entry in entries], object)
    assert fractions(solve_exactly(system)) == by_flint(system)


@pytest.mark.parametrize("length", [60, 6000])
def test_a_product_with_long_rows_is_the_plain_sum(length):
    rng = random.Random(length)
    dense, matrix = repeating_rows(rng, 70, 30, 80)
    whole = [mpz(rng.getrandbits(length) - rng.getrandbits(length)) for _ in range(30)]
    for vector in (whole, [*whole[1:], mpq(1, 3)]):
        assert list(matrix.dot(objects(vector))) == [sum(map(mul, row, vector)) for row in dense]
    for divisors in ([sum(row) for row in dense], range(1, 71)):
        expected = [x / divisor for row, divisor in zip(dense, divisors, strict=True) for x in row]
        assert matrix.rounded_over(objects(divisors)).entry.tolist() == expected


@pytest.mark.parametrize("sizes", [[1] * 8, [3, 2, 1], [40]], ids=str)
def test_solutions_follow_a_change_in_one_equation(sizes):
    for seed in range(5):
        first, other = (random_system(seed + shift, sizes) for shift in (0, 9))
        row, second = seed % first.size, replace(first, constant=other.constant)
        old, new = first.coupling.keep(first.coupling.row != row), other.coupling.keep(other.coupling.row == row)
        parts = (np.append(getattr(old, name), getattr(new, name)) for name in ("row", "column", "entry"))
        coupling, is_changed = Sparse.summing(*parts, (first.size, first.size)), np.arange(first.size) == row
        diagonal = np.where(is_changed, other.diagonal, first.diagonal)
        systems = [System(diagonal, coupling, np.where(is_changed, 7, each.constant)) for each in (first, second)]
        found = updated(first, row, [solve_exactly(each).in_integers() for each in (first, second)], systems)
        assert list(map(fractions, found)) == list(map(by_flint, systems))
