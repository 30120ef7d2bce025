"""Finding the step in a loop that has no environment to call, as it works out the next state and the reward itself.

Such a loop is known by its variables: it moves a state on, and reads a reward. Calls are written into it: on
entering, before the state moves, around each use of the reward, and on leaving early.
"""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple, cast

from mdpsolve.verify.learners.harness.spellings import coordinates_among, meaning
from mdpsolve.verify.learners.programs.source import called_name

STEP_HOOK = "__mdpsolve_steps__"
"""The built-in name under which the compiled code finds who takes those calls."""
_PLACE = re.compile(r"_?(pos|position|loc|location|cell|node|room)(?![a-z])", re.IGNORECASE)
_PAYMENT = re.compile(r"(get|calc|calculate|compute|give)?_?(r|rewards?)(_\w+|matrix|table|map|func|function)?", re.I)
_FIXED_PAYMENT = re.compile(r"((step|move|living)_?)?(reward|rew|rw)(_?per_?(step|move))?", re.IGNORECASE)
_TOTAL = re.compile(r"^[\w.]*(tot|sum|cum|score|ep|return|rew)", re.IGNORECASE)
_COPIES = ("copy", "deepcopy", "list", "tuple", "int")
_APART = ast.For, ast.While, ast.FunctionDef, ast.ClassDef, ast.Lambda

Loop = ast.For | ast.While


class WrittenStep(NamedTuple):
    """Each part as an expression in the loop's variables."""

    state: str
    action: str
    next_state: str
    is_carried: bool
    """The next state becomes the state. If not, each step may start anywhere."""
    acts_first: bool
    """The action is known before the state moves, and may be replaced before the reward is used."""
    is_a_call: bool = False
    """It is the body of a function, so to enter it anew begins no episode."""


def _own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """In the order of the text, without those of inner loops."""
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, _APART):
            yield from _own_nodes(child)


def _role(text: str) -> str | None:
    name = re.sub("^(init(ial)?|random)_", "", text.rpartition(".")[2])
    return meaning(name) or ("state" if name in ("current", "cur") else meaning(_PLACE.sub("state", name)))


def _assigned(statement: ast.AST) -> Iterator[tuple[str, ast.expr | None]]:
    """Each variable, with its value if that is written apart."""
    match statement:
        case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Tuple(elts=values)):
            pairs: list[tuple[ast.expr, ast.expr | None]] = list(zip(targets, values, strict=False))
        case ast.Assign(targets=[ast.Tuple(elts=targets)]):
            pairs = [(each, None) for each in targets]
        case ast.Assign(targets=targets, value=value):
            pairs = [(each, value) for each in targets]
        case ast.AugAssign(target=target) | ast.AnnAssign(target=target):
            pairs = [(target, None)]
        case _:
            return
    yield from ((ast.unparse(x), value) for x, value in pairs if isinstance(x, ast.Name | ast.Attribute))


def _original(value: ast.expr | None) -> str | None:
    """The variable that a value is, or is a copy of."""
    if isinstance(value, ast.Call) and called_name(value) in _COPIES:
        value = value.args[0] if value.args else getattr(value.func, "value", None)
    return ast.unparse(value) if isinstance(value, ast.Name | ast.Attribute) else None


def _keys_of_q(loop: ast.AST) -> list[str]:
    """The row and the column of `Q[row, column] = ...`, which are a state and an action whatever their names."""
    for node in _own_nodes(loop):
        match node:
            case ast.Subscript(ast.Subscript(table, row), column, ast.Store()):
                pass
            case ast.Subscript(table, ast.Tuple([row, column]), ast.Store()):
                pass
            case _:
                continue
        if _role(ast.unparse(table)) == "q":
            return [ast.unparse(row), ast.unparse(column)]
    return []


def _states(assigned: list[tuple[str, ast.expr | None]], keys: list[str]) -> tuple[list[str], list[str]] | None:
    """The variables that hold the state before the step, and those that hold it after. They may be the same."""
    names = list(dict.fromkeys(name for name, _ in assigned))
    copies = {name: of for name, value in assigned if (of := _original(value)) in names and of != name}
    for name, of in reversed(copies.items()):
        if {_role(name), _role(of)} & {"state", "next_state"} and _role(name) in ("state", None):
            return [name], [of]
    if pair := list(coordinates_among(copies))[:2]:
        return pair, [copies[name] for name in pair]
    pairs = coordinates_among(names)
    now, then = (
        [name for name in names if _role(name) == role][:1] or [name for name in pairs if pairs[name][0] == role][:2]
        for role in ("state", "next_state")
    )
    if not now and keys and keys[0] in copies:
        return keys[:1], [copies[keys[0]]]
    return (now, then or now) if now else None


def _words(*nodes: ast.AST) -> set[str]:
    return {each.id for node in nodes for each in ast.walk(node) if isinstance(each, ast.Name)}


def _only_reads(loop: Loop, step: WrittenStep, moves: list[ast.stmt]) -> bool:
    """It goes through all states or actions, as a planner does, or through the steps of a finished episode."""
    values = [each.value for each in moves if isinstance(each, ast.Assign)]
    parts = _words(*map(ast.parse, (step.state, step.action, step.next_state)))
    if isinstance(loop, ast.For) and not _words(loop.target).isdisjoint(parts | _words(*values)):
        return True
    is_looked_up = any(isinstance(each, ast.Subscript) and parts.isdisjoint(_words(each)) for each in values)
    return is_looked_up and step.state == step.next_state


def _reward_variable(loop: ast.AST, statements: list[ast.stmt]) -> str | None:
    """Not an `r` that is a row."""
    keys = _words(*(each.slice for each in ast.walk(loop) if isinstance(each, ast.Subscript)))
    plain = (name for each in statements if isinstance(each, ast.Assign) for name, _ in _assigned(each))
    return next((name for name in plain if _role(name) == "reward" and name not in keys), None)


def _action(loop: Loop, state: list[str], next_state: list[str]) -> str:
    """Where there is none, the table may have a column for each state that can be moved to."""
    nodes = list(_own_nodes(loop))
    written = [each for each in nodes if isinstance(each, ast.Subscript) and isinstance(each.ctx, ast.Store)]
    keys, others = (
        [ast.unparse(x) for each in among for x in ast.walk(each) if isinstance(x, ast.Name | ast.Attribute)]
        for among in (written, loop.body)
    )
    called = {called_name(each) for each in nodes}
    named = (name for name in keys + others if _role(name) == "action" and name not in ("A", *state, *called))
    unnamed = (x for x in keys if (x in ("A", *next_state) or _role(x) == "next_action") and x not in state)
    row, column = _keys_of_q(loop) or ("", "")
    return next(named, None) or next(unnamed, column if [row] == state and column.isidentifier() else "0")


def _is_paid_from(node: ast.AST) -> bool:
    """As `R[s, a]`, `get_reward(s)`, `outcome["reward"]` and `REWARD` are."""
    if isinstance(node, ast.Subscript) and ast.unparse(node.slice) == "'reward'":
        return True
    root = node
    while isinstance(root, ast.Subscript):
        root = root.value
    root = root.func if isinstance(root, ast.Call) else root
    name = root.id if isinstance(root, ast.Name) else getattr(root, "attr", "")
    return bool((_FIXED_PAYMENT if root is node else _PAYMENT).fullmatch(name))


def _looked_up_beside(node: ast.AST) -> ast.AST | None:
    """The `M[s, a]` of `Q[s, a] = M[s, a] + gamma * ahead`, whatever its name is."""
    match node:
        case ast.Assign(targets=[ast.Subscript() as entry], value=ast.BinOp(ast.Subscript() as paid, ast.Add(), rest)):
            is_beside = ast.unparse(paid.slice) == ast.unparse(entry.slice) and ast.unparse(paid) != ast.unparse(entry)
            return paid if is_beside and "gamma" in map(meaning, _words(rest)) else None
    return None


def _block_around(block: list[ast.stmt], statements: list[ast.stmt]) -> tuple[list[ast.stmt], int]:
    """The smallest block that holds them all, and the place in it of the first."""
    places = [at for at, each in enumerate(block) if not {*statements}.isdisjoint(ast.walk(each))]
    for inner in (getattr(block[places[0]], name, []) for name in ("body", "orelse")):
        if {*statements} <= {node for each in inner for node in ast.walk(each)}:
            return _block_around(inner, statements)
    return block, places[0]


def _call(place: ast.AST, method: str, number: int, *values: ast.expr) -> ast.Call:
    call = ast.Call(ast.Attribute(ast.Name(STEP_HOOK, ast.Load()), method, ast.Load()), [ast.Constant(number)], [])
    for node in ast.walk(call):
        ast.copy_location(node, place)
    call.args += values
    return call


def _statement(place: ast.stmt, method: str, number: int) -> ast.stmt:
    return ast.copy_location(ast.Expr(_call(place, method, number)), place)


class _Payments(ast.NodeTransformer):
    """A test of the reward keeps the real one, as it may be how the loop knows that an episode is over."""

    def __init__(self, variable: str | None, number: int, departure: ast.stmt) -> None:
        self._variable, self._number, self._departure = variable, number, departure
        self.count = 0
        self._unnamed: ast.AST | None = None

    def visit(self, node: ast.AST) -> ast.AST:
        is_a_total = isinstance(node, ast.AugAssign) and self._variable and _TOTAL.search(ast.unparse(node.target))
        if is_a_total or isinstance(node, ast.Compare | ast.JoinedStr) or called_name(node) == "print":
            return node
        self._unnamed = _looked_up_beside(node) or self._unnamed
        if isinstance(node, ast.expr) and not isinstance(getattr(node, "ctx", None), ast.Store):
            is_paid = ast.unparse(node) == self._variable if self._variable else _is_paid_from(node)
            is_paid |= node is self._unnamed
            if is_paid and node.lineno >= self._departure.lineno:
                self.count += 1
                return _call(self._departure, "told", self._number, node)  # one line, as loops are told apart by it
        return node if isinstance(node, _APART) else self.generic_visit(node)


class _Exits:
    """A loop may be left between the move and the update."""

    def __init__(self, number: int, departure: ast.stmt) -> None:
        self._number, self._departure = number, departure

    def statements(self, node: ast.stmt) -> list[ast.stmt]:
        if isinstance(node, ast.Break | ast.Return):
            return [_statement(self._departure, "leaves", self._number), node]
        for branch in (node.body, node.orelse) if isinstance(node, ast.If) else ():
            branch[:] = [new for each in branch for new in self.statements(each)]
        return [node]


class StepMarker(ast.NodeTransformer):
    def __init__(self) -> None:
        self.steps: list[WrittenStep] = []
        """Each under the number that its calls pass."""

    def visit_For(self, node: Loop) -> ast.stmt | list[ast.stmt]:
        return self._marked(cast(Loop, self.generic_visit(node)))

    visit_While = visit_For

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.stmt:
        """It may be one round of its caller's loop, as `update(state, action)` is if it looks up the reward itself."""
        self.generic_visit(node)
        nodes, taken = list(_own_nodes(node)), {_role(each.arg): each.arg for each in node.args.args}
        stores = [each for each in nodes if isinstance(each, ast.Subscript) and isinstance(each.ctx, ast.Store)]
        keys = _words(*(each.slice for each in stores))
        if unnamed := [x.arg for x in node.args.args if x.arg in keys and _role(x.arg) is None][:1]:
            taken.setdefault("action", unnamed[0])
        if taken.keys() & {"state", "action", "reward", "next_action"} != {"state", "action"}:
            return node
        # Where an action is the room to go to, it names a row.
        rows = set(re.findall(r"\w\[(\w+)", ast.unparse(node)))
        ahead = [*(name for name in sorted(_words(node)) if _role(name) == "next_state"), *(rows & {taken["action"]})]
        if not ahead or taken["state"] not in _words(*stores):
            return node
        step = WrittenStep(taken["state"], taken["action"], ahead[0], False, True)
        variable = _reward_variable(node, [each for each in nodes if isinstance(each, ast.stmt)])
        payments = _Payments(variable, len(self.steps), node.body[0])
        read = (ast.unparse(each) for each in ast.walk(node) if isinstance(each, ast.Name | ast.Attribute))
        for each in node.body if "gamma" in map(_role, read) else ():
            payments.visit(each)
        if payments.count:
            node.body[:0] = [_statement(node.body[0], method, len(self.steps)) for method in ("enters", "departs")]
            self.steps.append(step._replace(is_a_call=True))
        return node

    def _marked(self, loop: Loop) -> ast.stmt | list[ast.stmt]:
        statements = [each for each in _own_nodes(loop) if isinstance(each, ast.stmt)]
        assigned = [pair for each in statements for pair in _assigned(each)]
        unpackings = (each for each in statements if isinstance(each, ast.Assign) and len([*_assigned(each)]) > 3)
        if any(called_name(each.value) == "step" for each in unpackings) or not (
            states := _states(assigned, _keys_of_q(loop))
        ):
            return loop
        moves = [each for each in statements if any(name in states[1] for name, _ in _assigned(each))]
        block, at = _block_around(loop.body, moves)
        now, then = states
        action, reward = _action(loop, now, then), _reward_variable(loop, statements)
        is_carried = now == then or any(name in now and _original(value) in then for name, value in assigned)
        choices = [each for each in statements if action in dict(_assigned(each))]
        acts_first = action in _words(*block[: at + 1]) and {*choices}.isdisjoint(ast.walk(block[at]))
        step = WrittenStep(", ".join(now), action, ", ".join(then), is_carried, acts_first)
        if _only_reads(loop, step, moves) or reward in now + then:
            return loop
        payments = _Payments(reward, len(self.steps), block[at])
        for each in loop.body:
            payments.visit(each)
        if not payments.count:
            return loop
        entering = _statement(loop.body[0], "enters", len(self.steps))
        block.insert(at, _statement(block[at], "departs", len(self.steps)))
        exits = _Exits(len(self.steps), block[at])
        block[at:] = [new for each in block[at:] for new in exits.statements(each)]
        self.steps.append(step)
        for node in ast.walk(entering):
            vars(node).update(lineno=loop.lineno - 1, end_lineno=loop.lineno - 1)
        return [entering, loop]
