"""Where each value in a program may come from, and where it may go.

Within a function, a name that is read is linked to each assignment that can reach it. Between functions, an argument
is linked to the parameter of every function of that name. So there may be a link too many. `is_followed` tells
where one may be missing.
"""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from mdpsolve.verify.learners.programs.source import called_name, tree_of

Function = ast.FunctionDef | ast.Lambda
Binding = ast.Name | ast.arg
_Reaching = dict[str, frozenset[Binding]]
_CONVERSIONS = "int", "str", "tuple", "index", "format"
_COMPREHENSIONS = ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp


def _names(node: ast.AST) -> Iterator[ast.Name]:
    """Without those of the functions in it, and the variables of its comprehensions."""
    if isinstance(node, ast.Name):
        yield node
    elif not isinstance(node, Function):
        targets = (each.target for each in node.generators) if isinstance(node, _COMPREHENSIONS) else ()
        hidden = {name.id for target in targets for name in _names(target)}
        yield from (name for child in ast.iter_child_nodes(node) for name in _names(child) if name.id not in hidden)


def _parts(node: ast.AST) -> list[ast.expr]:
    """Those that it is put together from, as a key is by `state + (action,)`, or by `actions.index(action)`."""
    match node:
        case ast.BinOp(left=left, right=right):
            return [left, right]
        case ast.Tuple(elts=parts) | ast.List(elts=parts) | ast.JoinedStr(values=parts):
            return parts
        case ast.FormattedValue(value=part):
            return [part]
        case ast.Call(args=parts) if called_name(node) in _CONVERSIONS:
            return parts
    return []


def _merged(*ways: _Reaching) -> _Reaching:
    return {name: frozenset().union(*(way.get(name, ()) for way in ways)) for each in ways for name in each}


def _parameters(function: Function) -> list[ast.arg]:
    return [*function.args.posonlyargs, *function.args.args, *function.args.kwonlyargs]


class Flow:
    def __init__(self, files: Iterable[str]) -> None:
        """The files or cells of a program, which share their variables, by the names that tracebacks give them."""
        trees = {name: tree for name in files if (tree := tree_of(name))}
        nodes = [node for tree in trees.values() for node in ast.walk(tree)]
        self.parent = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
        self._files = {tree: name for name, tree in trees.items()}
        self._functions: defaultdict[str, list[ast.FunctionDef]] = defaultdict(list)
        self._bindings: defaultdict[ast.Name, set[Binding]] = defaultdict(set)
        self._uses: defaultdict[Binding, set[ast.Name]] = defaultdict(set)
        self._shared = {name for node in nodes if isinstance(node, ast.Global | ast.Nonlocal) for name in node.names}
        self._exits: list[list[_Reaching]] = []
        """For each loop that is being read, what reaches its `break` and `continue` statements."""
        self._block([statement for tree in trees.values() for statement in tree.body], {})
        for node in nodes:
            if isinstance(node, Function):
                self._read_function(node)
        self._unlinked: set[ast.arg] = set()
        self._arguments: defaultdict[ast.arg, list[ast.expr]] = defaultdict(list)
        self._receivers: defaultdict[ast.expr, list[ast.arg]] = defaultdict(list)
        for node in nodes:
            if isinstance(node, ast.Call):
                self._link_arguments(node)

    def _read_function(self, function: Function) -> None:
        body = function.body if isinstance(function.body, list) else [ast.Expr(function.body)]
        self._block(body, {each.arg: frozenset([each]) for each in _parameters(function)})
        names = [name for statement in body for name in _names(statement)]
        own = {x.id for x in names if isinstance(x.ctx, ast.Store)} | {x.arg for x in _parameters(function)}
        self._shared |= {name.id for name in names} - own
        if isinstance(function, ast.FunctionDef):
            self._functions[function.name].append(function)

    def _link_arguments(self, call: ast.Call) -> None:
        for function in self.callees(call):
            if any(isinstance(x, ast.Starred) for x in call.args) or any(x.arg is None for x in call.keywords):
                self._unlinked.update(_parameters(function))
            taken = [each for each in _parameters(function) if each.arg not in ("self", "cls")]
            given = call.args[1:] if call.args and ast.unparse(call.args[0]) == "self" else call.args
            pairs = [*zip(given, taken, strict=False)]
            pairs += [(x.value, each) for x in call.keywords for each in taken if each.arg == x.arg]
            for argument, parameter in pairs:
                self._arguments[parameter].append(argument)
                self._receivers[argument].append(parameter)

    def _line(self, node: ast.AST, reaching: _Reaching, is_sure: bool = True) -> _Reaching:
        """Unless it `is_sure`, its parts may run in any order or not at all."""
        names = list(_names(node))
        stored = [name for name in names if isinstance(name.ctx, ast.Store)]
        is_sure &= not any(isinstance(self.parent[name], ast.NamedExpr | ast.AugAssign) for name in stored)
        new: list[_Reaching] = [{name.id: frozenset([name])} for name in stored]
        reaching = reaching if is_sure else _merged(reaching, *new)
        for name in names:
            if name not in stored or isinstance(self.parent[name], ast.AugAssign):
                for binding in reaching.get(name.id, ()):
                    self._bindings[name].add(binding)
                    self._uses[binding].add(name)
        return reaching | _merged(*new) if is_sure else reaching

    def _loop(self, loop: ast.For | ast.While, reaching: _Reaching) -> _Reaching:
        exits: list[_Reaching] = []
        self._exits.append(exits)
        head = [loop.iter, loop.target] if isinstance(loop, ast.For) else [loop.test]
        for _ in range(2):  # the second round meets what the first has left
            inside = reaching
            for part in head:
                inside = self._line(part, inside)
            reaching = _merged(reaching, self._block(loop.body, inside), *exits)
        self._exits.pop()
        return _merged(reaching, self._block(loop.orelse, reaching))

    def _block(self, block: Sequence[ast.stmt], reaching: _Reaching) -> _Reaching:
        for statement in block:
            match statement:
                case ast.If(test=test, body=body, orelse=orelse):
                    reaching = self._line(test, reaching)
                    reaching = _merged(self._block(body, reaching), self._block(orelse, reaching))
                case ast.For() | ast.While():
                    reaching = self._loop(statement, reaching)
                case ast.With(items=items, body=body):
                    for item in items:
                        reaching = self._line(item, reaching)
                    reaching = self._block(body, reaching)
                case ast.Break() | ast.Continue() if self._exits:
                    self._exits[-1].append(reaching)
                    return {}
                case ast.Try() | ast.Match():
                    reaching = self._line(statement, reaching, is_sure=False)
                    for exits in self._exits[-1:]:
                        exits.append(reaching)
                case _:
                    reaching = self._line(statement, reaching)
        return reaching

    def around(self, node: ast.AST) -> Iterator[ast.AST]:
        """From the innermost on."""
        while node in self.parent:
            yield (node := self.parent[node])

    def file_of(self, node: ast.AST) -> str:
        return next(self._files[each] for each in self.around(node) if isinstance(each, ast.Module))

    def callees(self, call: ast.Call) -> list[ast.FunctionDef]:
        return self._functions[called_name(call) or ""]

    def reached(self, nodes: Iterable[ast.AST]) -> list[ast.AST]:
        """All that is in these nodes, or in the functions that they call."""
        found, seen = [each for node in nodes for each in ast.walk(node)], set[ast.AST]()
        for node in found:
            for function in {*self.callees(node)} - seen if isinstance(node, ast.Call) else ():
                seen.add(function)
                found += ast.walk(function)
        return found

    def _copies(self, assignment: ast.AST) -> Iterator[tuple[ast.expr, ast.expr]]:
        """Each target with its value."""
        match assignment:
            case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Tuple(elts=values)):
                yield from zip(targets, values, strict=False)
            case ast.Assign(targets=targets, value=value):
                yield from ((each, value) for each in targets)
            case ast.AnnAssign(target=target, value=ast.expr() as value):
                yield target, value

    def _statement(self, node: ast.AST) -> ast.stmt:
        return next(each for each in self.around(node) if isinstance(each, ast.stmt))

    def _earlier(self, node: ast.AST) -> Sequence[ast.AST]:
        match node:
            case ast.IfExp(body=one, orelse=other):
                return [one, other]
            case ast.Name(ctx=ast.Load()):
                return [*self._bindings[node]]
            case ast.Name():
                return [value for target, value in self._copies(self._statement(node)) if target is node]
            case ast.arg():
                return self._arguments[node]
        return _parts(node)

    def _later(self, node: ast.AST) -> Sequence[ast.AST] | None:
        """None if anything else is done with it than to hand it on."""
        if isinstance(node, ast.arg) or (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)):
            is_shared = (node.arg if isinstance(node, ast.arg) else node.id) in self._shared
            return None if is_shared else [*self._uses[node]]
        targets = [target for target, value in self._copies(self._statement(node)) if value is node]
        if targets and all(isinstance(each, ast.Name) for each in targets):
            return targets
        if not targets and node in self._earlier(parent := self.parent[node]):
            return [parent]
        return (self._receivers[node] or None) if isinstance(node, ast.expr) else None

    def _history(self, node: ast.AST) -> list[ast.AST]:
        found = [node]
        for each in found:
            found += [earlier for earlier in self._earlier(each) if earlier not in found]
        return found

    def origins(self, node: ast.AST) -> list[ast.AST]:
        """The expressions whose value it may have, and the names that we cannot follow further."""
        return [each for each in self._history(node) if not self._earlier(each)]

    def value_of(self, name: ast.Name) -> ast.expr | None:
        """What it was set to, if just one assignment can have done that."""
        stores = [each for each in self._bindings[name] if isinstance(each, ast.Name)]
        is_sure = len(stores) == len(self._bindings[name]) == 1 and name.id not in self._shared
        values = (x for target, x in self._copies(self._statement(stores[0])) if target is stores[0]) if is_sure else ()
        return next(iter(values), None)

    def is_followed(self, node: ast.AST) -> bool:
        """Not if it may come through a call such as `update(*step)`, or is named on its way by `:=`."""
        return not any(each in self._unlinked or isinstance(each, ast.NamedExpr) for each in self._history(node))

    def uses(self, node: ast.AST, stops: Iterable[ast.AST] = ()) -> list[ast.AST]:
        """Where something is done with its value. It is not followed past the `stops`."""
        found, ends, stops = [node], [], {*stops}
        for each in found:
            if each in stops or (later := self._later(each)) is None:
                ends.append(each)
            else:
                found += [x for x in later if x not in found]
        return ends
