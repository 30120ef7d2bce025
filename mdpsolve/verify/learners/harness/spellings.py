"""What the names in people's learners usually mean. Case and underscores do not matter."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from functools import cache
from itertools import pairwise

from mdpsolve.learning.algorithms import LEARNERS

_ALPHA = "(alpha|α|lr|lrate|learn(ing)?(rate|factor|step)|stepsize|eta)"
_EPSILON = "(epsilon|epsilion|epislon|epsilo|epsi?|ε|ϵ|expl?(or(e|ation))?(rate|prob(a|ability)?|factor|chance|ratio))"
_RATE = f"({_ALPHA}|{_EPSILON}|exploration|e)"
_FIRST = "(init(ial)?|start(ing)?|begin|max(imum)?|base|0|i)"
_LAST = "(min(imum|imal)?|final|end(ing)?|floor|cut(off)?|last|stop|f)"
_COUNT = "((n|nb|nbr|no|nr|num|number)(of)?)"
_MANY = f"({_COUNT}|max(imum)?({_COUNT})?|total|tot)"
_TRAINING = "(train(ing)?|learn(ing)?)"
_SIZE = "(n|num|number|count|size|dim|dims|len|length)"
_GRID = "(grid|maze|map|board|world)"
_STATE = "(s|st|state|ob|obs|observation|estado|etat|stato)(idx|index|id|key)?"
_ACTION = "(a|act|action|accion|acao|azione)(idx|index|id|taken)?"
_NOW = "(cur|curr|current|this|prev|previous|pre|old|last|from|chosen|selected|t|0|now)"
_NEXT = (
    "(next|nxt|new|n|p|pr|prime|dash|after|to|succ|successor|future|1|2|t1|tp1|tplus1|tnext|siguiente|nuevo|suivant)"
)


def _either_side(word: str, mark: str) -> str:
    return f"{mark}{word}|{word}{mark}"


# The first that fits is taken.
_PATTERNS = {
    "n_states": f"{_MANY}(states?|obs|observations?|estados|etats)"
    f"|(states?|obs|observations?|env)(space)?{_SIZE}|nums|ssize|sdim",
    "n_actions": f"{_MANY}(actions?|acts?|moves|acciones)|(actions?|act)(space)?{_SIZE}|numa|asize|adim",
    "states": "(all|possible)?states(list|set)?|(state|obs|observation)s?(space|list|set|shape)|obses|observations",
    "side": f"{_COUNT}(row|col)|({_COUNT}|{_GRID})?(rows|cols|columns|width|height|size)",
    "grid": f"({_GRID}|env)(shape|dims|dimensions)|shape",
    "start": "(get)?(start(ing)?|init(ial)?)(state|pos|position)|start",
    "terminals": "(terminal|absorbing|end|goal|hole)states|terminals|holes",
    "legal_actions": "(get|next)?(legal|valid|available|possible|allowed)(next)?(actions|moves)(fn|func|function)?"
    "|actions?(fn|func|function)",
    "actions": "(all)?actions|(action|act)s?(space|list|set)",
    "mask": "(next)?(action)?mask",
    "env": "(the|my|gym|train|training)?env(ironment)?|game|mdp|(grid)?world|maze|task|simulator",
    "spare_env": "(eval|evaluation|test)env|env(eval|test)",
    "env_name": "(env(ironment)?|game)(name|id|str|string)|(name|string)(of)?env",
    "episodes": f"{_MANY}?{_TRAINING}?(episodes|epis|episodios)({_COUNT}|count|{_TRAINING})?"
    f"|{_MANY}{_TRAINING}?(episode|eps?)(?<!maxeps)|episodes?(count|nums?|max|limit)|{_COUNT}{_TRAINING}",
    "rounds": f"{_MANY}?{_TRAINING}?(iterations|iters|epochs?|games|trials|rounds)|{_MANY}(iter|iteration|itr)"
    "|(epochs?|iterations?|games?)(limit|count|num|max)",
    "total_steps": f"({_MANY}|{_TRAINING})?timesteps|(total|{_MANY}?{_TRAINING})steps",
    "max_steps": f"max({_COUNT})?(episode|ep|env)?(steps?|t|len|length|moves|time)((per|in)(episode|ep))?|tmax|horizon"
    f"|{_COUNT}?(step|state|move)s?(per|in)(episode|ep)|(step|time)s?(limit|max)|(episode|ep)(len|length|steps)"
    "|maxiter.*episode",
    "gamma": "gamm?a|γ|discount(ing)?(factor|rate)?(gamma|g)?|rewarddecay|disc|df|gam",
    "alpha": f"{_ALPHA}|{_either_side(_ALPHA, _FIRST)}|learningrate(alpha|a)",
    "epsilon": f"{_EPSILON}|{_either_side(f'({_EPSILON}|exploration)', _FIRST)}|exploration|(e|eps|epsilon)greedy?"
    "|randomaction(prob|rate)|rar",
    "least_alpha": _either_side(_ALPHA, _LAST),
    "least_epsilon": _either_side(f"({_EPSILON}|exploration|e)", _LAST) + "|exploration(min|final)(rate|eps)",
    "lambda_": "(td|trace|val)?(lambda|lambd|lamb|lam|lmbda|lmbd|lamda|lmda|lbda|lambdaa|llambda|lambtha|lamba|λ)"
    "(val|value|param|p)?|(trace|eligibility)decay(rate|factor)?",
    "decay": f"{_RATE}?(decay(ing)?|dec|decrement|decrease|reduction|anneal)(rate|factor|ratio|steps|episodes)?{_RATE}?"
    "|radr|rateofdecay",
    "planning": f"({_MANY})?(plan(ning|s)?|dyna|model|sim(ulat(ed|ion))?|replay|hallucination)"
    f"(steps?|updates|iter(ation)?s?|n|{_COUNT}|count)|({_MANY})?(planning|plans?|dyna)|{_COUNT}(simulations|replays)",
    "n": "n|nsteps?|numsteps|steps",
    "seed": "(rand(om)?|rng|np)?seed(val|value)?|randomstate",
    "sampler": "(random|sample|rand)(action)?(func|function|fn|sampler)|(get)?(random|sample)action|actionsampler?",
    "rng": "rng|nprandom|generator|randgenerator",
    "initial_value": "init(ial)?(q)?(value|val)",
    "q": "(init(ial)?)?(q(sa)?(table|tab|values?|vals?|matrix|func|function|dict|array)?[12ab]?)|table"
    "|(init(ial)?)?(state)?actionvalues?(table|function)?",
    "v": "(init(ial)?)?(v(table|values?|func|function)?|(state)?values?(table|func|function|estimates)?)",
    "policy": "(target|behaviou?r)?(policy|pi)(fn|func|function|obj|object)?|behaviou?r"
    "|(exploration|actionselection)(strategy|policy|fn|func|function)",
    "agent": "(q|rl)?(agent|learner)",
    "settings": "(agent|ai|env|game|train(ing)?|learning|algo|model|rl|q|sarsa)?(init)?"
    "(config|cfg|conf|args|params|parameters|hyperparam(eter)?s|hparams|settings?|opts?"
    "|options)|agent(init)?info",
    "evaluation_period": "(eval(uate|uation)?|test)(every|freq(uency)?|interval|period).*|interval",
    "report_period": "(print|log|plot|save|report|render|show|verbose|stats|checkpoint).*"
    "(every|freq.*|interval|period)",
    "file": "(save|out|output|log|model|plot|results?)(path|file|filename|dir|folder)",
    "algorithm": "(update|learning|td)?(method|algo|algorithm|rule|variant|mode)(name|type)?",
    "runs": f"{_COUNT}?(runs|repetitions|repeats)",
    "display": "(is|do|should)?(render|verbos|plot|show|display|debug|save|visuali[sz]e|progress|print|animate"
    "|record).*",
    "learning": "(is)?(train(ing)?|learn(ing)?|explor(e|ing))(mode|ornot|flag)?|use(epsilon|exploration)",
    "evaluating": "(is|force|use)?(greedy|deterministic|eval(uate|uation|uating)?|test(ing)?|exploit)(mode|only)?",
    "episode": "(i|cur|curr|current)?(episode|ep)(i|idx|index|no|number)?",
    "trajectory": "(episode)?(trajectory|traj|history|memory|transitions|experiences|rollout|buffer)|episodedata",
    "transition": "transition|experience|exp|sample|sars|sarsa",
    "rewards": "rewards",
    "reward": f"({_NOW}|next|new|immediate)?(r|rew|rwd|reward|recompens[ae])({_NOW}|{_NEXT})?",
    "terminated": "(is|next)?(terminated|terminal|termination|term)(state)?",
    "truncated": "(is)?(truncated|truncation|trunc)",
    "done": "(is|episode)?(done|finished|end|ended|over|final|terminado)(flag)?|d|gameover",
    "info": "info|prob",
    "state": f"{_STATE}|{_either_side(_STATE, _NOW)}",
    "action": f"{_ACTION}|{_either_side(_ACTION, _NOW)}",
    "next_state": _either_side(_STATE, _NEXT),
    "next_action": _either_side(_ACTION, _NEXT),
}
_TITLES = {
    "q_learning": "q.?learn|sarsa.?max",
    "sarsa": "sarsa(?!.?max)",
    "expected": "expect|exp_?sarsa|(?<![a-z])e_?sarsa",
    "double": "double",
    "n_step": "n_?step",
    "lambda": "(?<!c)lam",
    "mc": "mc|monte",
    "off_policy": "off.?pol|importance",
    "tree": "tree",
    "dyna": "dyna(?!mic)|planning",
}
_WORDS = re.compile(r"[A-Z]?[^\W_A-Z]+|[A-Z]+(?![a-z])")
_MANGLED = re.compile(r"^_[A-Z][^\W_]*__")
_FILLERS = {"value", "val", "param", "parameter", "const", "constant", "coef", "coefficient", "factor", "rate"}
_FILLERS |= {"q", "ql", "td", "mc", "sarsa", "agent", "my", "default", "current", "cur", "curr"}
_OFTEN_MISTYPED = "epsilon", "discount", "learning", "exploration"
_AXES = ("x", "y"), ("y", "x"), ("r", "c"), ("row", "col"), ("row", "column"), ("i", "j")
STEP_NAMES = re.compile(
    r"(env_?|take_?|make_?|do_?|apply_?|perform_?|execute_?)?(step|move|act|action)|transition|interact"
    r"|(get_?)?(env_?feedback|next_?state((_?and)?_?(reward|done|end))*)",
    re.IGNORECASE,
)
PLANNING_WORDS = re.compile("plan|model|dyna|simul|replay|remem|hallucin", re.IGNORECASE)
TRACE_NAMES = re.compile(r"_*([ez](_?(table|values|sa))?|.*(trace|elig).*)", re.IGNORECASE)
OF_COSTS = "It seems to minimise costs. We judge only code that maximises, so give it their negatives as rewards."
MEANINGS = tuple(_PATTERNS)
_BY_CASE = {"nS": "n_states", "nA": "n_actions", "n_s": "n_states", "n_a": "n_actions"}


def _exactly(word: str) -> str | None:
    return next((ours for ours, pattern in _PATTERNS.items() if re.fullmatch(pattern, word)), None)


def words_in(name: str) -> list[str]:
    """
    >>> words_in("updateState_value")
    ['update', 'state', 'value']
    """
    return [each.lower() for each in _WORDS.findall(name)]


def _loosely(name: str) -> str | None:
    """A setting with a word too many, as `lr_rate`, or with a slip of the keys, as `eplison`."""
    word = "".join(each for each in words_in(name) if each not in _FILLERS)
    for right in _OFTEN_MISTYPED:
        differing = (Counter(word) - Counter(right)) + (Counter(right) - Counter(word))
        if word[:1] == right[0] and differing.total() <= 1 and right not in word:
            word = right
    found = _exactly(word + "rate" * ("rate" in name.lower())) or _exactly(word)
    return found if found in ("alpha", "gamma", "epsilon", "lambda_") and word != "eps" else None


@cache
def meaning(name: str) -> str | None:
    """Our word for a parameter or variable, if it has a usual meaning.

    >>> [meaning(name) for name in ("LEARNING_RATE", "numEpisodes", "s_", "nA", "na", "eplison", "colour")]
    ['alpha', 'episodes', 'next_state', 'n_actions', 'next_action', 'epsilon', None]
    """
    if name in _BY_CASE:
        return _BY_CASE[name]
    name = _MANGLED.sub("", name)
    found = _exactly(name.lower().replace("_", "")) or _loosely(name)
    is_primed = name.endswith("_") and found in ("state", "action") and "cur" not in name.lower()
    return f"next_{found}" if is_primed else found


def starts_a_schedule(name: str) -> bool:
    """As `max_epsilon` and `initial_lr` do."""
    return bool(re.fullmatch(_either_side(_RATE, _FIRST), name.lower().replace("_", "")))


def titles(name: str) -> set[str]:
    """The words of algorithms in a name."""
    return {title for title, pattern in _TITLES.items() if re.search(pattern, name.lower())}


def minimises(names: Collection[str]) -> bool:
    """Whether code with these names seems to look for the least cost, and not for the most reward."""
    has_costs = any("cost" in name.lower() for name in names)
    return not {"min", "argmin"}.isdisjoint(names) and "argmax" not in names and (has_costs or "max" not in names)


def algorithm_named(name: str) -> str | None:
    """The one that a function or a class is named for, if just one."""
    words = titles(name)
    found = [algorithm for algorithm in LEARNERS if words and titles(algorithm) == words]
    return found[0] if len(found) == 1 else None


def coordinates_among(names: Iterable[str]) -> dict[str, tuple[str, int]]:
    """Parameters that hold a state between them, as `row, col` and `next_x, next_y` do, each with its place in it."""
    found: dict[str, tuple[str, int]] = {}
    for first, second in pairwise(names):
        for one, other in _AXES:
            before, axis, after = first.rpartition(one)
            ours = (
                meaning(f"{'next' if before == 'n' else before}state{after}")
                if axis and second == before + other + after
                else None
            )
            if ours in ("state", "next_state"):
                found |= {first: (ours, 0), second: (ours, 1)}
    return found
