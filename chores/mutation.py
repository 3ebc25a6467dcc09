"""Mechanical changes to Python source, each of which should make a program wrong."""

import ast
import hashlib
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

_SWAPS: dict[type[ast.AST], type[ast.AST]] = {
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.Is: ast.IsNot,
    ast.IsNot: ast.Is,
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.In: ast.NotIn,
    ast.NotIn: ast.In,
    ast.And: ast.Or,
    ast.Or: ast.And,
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.FloorDiv,
    ast.FloorDiv: ast.Mult,
}
_OPPOSITE_NAMES = {
    "any": "all",
    "all": "any",
    "min": "max",
    "max": "min",
    "fullmatch": "match",
    "lower": "upper",
    "upper": "lower",
    "rstrip": "strip",
}
# Types, decorators and the prose of errors are no part of any contract.
_SKIPPED_FIELDS = {"annotation", "returns", "decorator_list", "bases", "exc", "cause", "msg"}
# Where these calls take the words of a refusal, and the names that hold such words.
_PROSE_ARGUMENTS = {
    **dict.fromkeys(["Leaf", "Number", "Matching", "form", "matching", "whole"], (0,)),
    "Rule": (0, 1),
    "Tagged": (2,),
}
_PROSE_NAMES = {"cause", "wanted"}
_TEXT_METHODS = {
    "strip",
    "lstrip",
    "rstrip",
    "lower",
    "upper",
    "removeprefix",
    "removesuffix",
    "replace",
}
# These take a table from the names of an object's members to their shapes.
_RECORD_MAKERS = {"Record", "plus", "_closed", "members"}
_LOOKS_LIKE_A_PATTERN = re.compile(r"\\[dsSw]|\[[^]]*\w-\w")
_PATTERN_SLIPS = {
    r"(?<=[]dSw)])\+": "*",
    r"(?<=[]dSw)])\*": "+",
    r"(?<=\))\?": "",
    r"(?<=\d)\}": ",}",
    r"(?<=\{)(?=\d+\})": "1,",
    r"\\\.": ".",
    r"a-f": "a-z",
    r"\(\?a?i\)": "",
}
_OTHER_WALKS = {"less the first": "1:", "less the last": ":-1", "backwards": "::-1"}
_TYPE_MAKERS = {"NewType", "TypeVar", "cast"}


@dataclass(frozen=True)
class Mutant:
    """`route` leads from the module to the node. `id` survives edits elsewhere in the file."""

    id: str
    file: Path
    scope: str
    line: int
    change: str
    route: tuple[tuple[str, int | None], ...]
    replacement: ast.AST

    def tree(self) -> ast.Module:
        module = ast.parse(self.file.read_bytes())
        owner: ast.AST = module
        *path, (field, index) = self.route
        for name, position in path:
            owner = getattr(owner, name) if position is None else getattr(owner, name)[position]
        if index is None:
            setattr(owner, field, self.replacement)
        else:
            getattr(owner, field)[index] = self.replacement
        return ast.fix_missing_locations(module)


def _with(node: ast.AST, **changes: object) -> ast.AST:
    return type(node)(**{**dict(ast.iter_fields(node)), **changes})


def _without(items: list[ast.expr] | list[ast.expr | None], index: int) -> list[ast.expr | None]:
    return [*items[:index], *items[index + 1 :]]


Operators = Callable[[ast.AST], Iterator[tuple[str, ast.AST]]]


def classic(node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    """The usual operators: a constant, comparison or branch changed, or a member dropped."""
    match node:
        case ast.Constant(value=bool(value)):
            yield f"to {not value}", ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):
            yield "plus one", ast.Constant(value + 1)
        case ast.Constant(value=str(value)):
            yield "with an X", ast.Constant(value + "X")
        case ast.Compare(ops=ops):
            for index, op in enumerate(ops):
                swapped = _SWAPS[type(op)]
                yield (
                    f"{index}: {swapped.__name__}",
                    _with(node, ops=[*ops[:index], swapped(), *ops[index + 1 :]]),
                )
        case ast.BoolOp(op=op) | ast.BinOp(op=op) | ast.AugAssign(op=op) if type(op) in _SWAPS:
            yield f"to {_SWAPS[type(op)].__name__}", _with(node, op=_SWAPS[type(op)]())
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            yield "without not", operand
        case ast.If() | ast.IfExp():
            yield "never", _with(node, test=ast.Constant(False))
        case ast.Raise() | ast.Continue() | ast.Break() | ast.Expr(value=ast.Call()):
            yield "removed", ast.Pass()
        case ast.Name(id=name, ctx=ast.Load()) if name in _OPPOSITE_NAMES:
            yield f"to {_OPPOSITE_NAMES[name]}", _with(node, id=_OPPOSITE_NAMES[name])
        case ast.Attribute(attr=name) if name in _OPPOSITE_NAMES:
            yield f"to {_OPPOSITE_NAMES[name]}", _with(node, attr=_OPPOSITE_NAMES[name])
        case ast.Set(elts=items) | ast.List(elts=items, ctx=ast.Load()) if len(items) > 1:
            for index, item in enumerate(items):
                yield f"without {ast.unparse(item)}", _with(node, elts=_without(items, index))
        case ast.Dict(keys=keys, values=values):
            for index, key in enumerate(keys):
                smaller = _with(node, keys=_without(keys, index), values=_without(values, index))
                yield f"without {ast.unparse(key or values[index])}", smaller


def slips(node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    """What a porter gets wrong: truthiness, true for 1, and a clause, step or option forgotten."""
    match node:
        case ast.Compare(left=left, ops=[ast.Is()], comparators=[ast.Constant(value=None)]):
            yield "as falsy", ast.UnaryOp(ast.Not(), left)
        case ast.Compare(left=left, ops=[ast.IsNot()], comparators=[ast.Constant(value=None)]):
            yield "as truthy", left
        case ast.Compare(left=ast.Call(ast.Name("type"), args), ops=[ast.Is()], comparators=kinds):
            yield "as isinstance", ast.Call(ast.Name("isinstance", ast.Load()), args + kinds, [])
        case ast.BoolOp(op=op, values=values):
            for index, value in enumerate(values):
                rest = [*values[:index], *values[index + 1 :]]
                yield f"less {ast.unparse(value)}", ast.BoolOp(op, rest) if rest[1:] else rest[0]
        case ast.If() | ast.IfExp():
            yield "always", _with(node, test=ast.Constant(True))
        case ast.Constant(value=int(value)) if not isinstance(value, bool):
            yield "minus one", ast.Constant(value - 1)
        case ast.Assign(targets=[ast.Subscript()]) | ast.AugAssign() | ast.Delete():
            yield "forgotten", ast.Pass()
        case ast.Call(func=ast.Name(), args=[ast.Name() as argument], keywords=[]):
            yield "not applied", argument
        case ast.Call(keywords=keywords):
            for keyword in keywords:
                others = [each for each in keywords if each is not keyword]
                yield f"less {ast.unparse(keyword)}", _with(node, keywords=others)


def _called(node: ast.Call) -> str:
    return ast.unparse(node.func).rpartition(".")[2]


def _pattern_slips(pattern: str) -> Iterator[tuple[str, ast.AST]]:
    for slip, text in _PATTERN_SLIPS.items():
        for found in re.finditer(slip, pattern):
            changed = pattern[: found.start()] + text + pattern[found.end() :]
            yield f"with {text!r} for {found[0]!r} at {found.start()}", ast.Constant(changed)


def _member_slips(table: ast.Dict) -> Iterator[tuple[str, ast.AST]]:
    """Each member of a record made optional if it was required, and required if it was not."""
    for index, key in enumerate(table.keys):
        if isinstance(key, ast.Constant) and isinstance(key.value, str):
            names = key.value.split()
            for name in names:
                other = name.removesuffix("?") if name.endswith("?") else f"{name}?"
                keys = list(table.keys)
                keys[index] = ast.Constant(" ".join(other if n == name else n for n in names))
                yield f"with {other}", _with(table, keys=keys)


def omissions(node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    """What a porter leaves out or loosens: a word, a filter, a type check, part of a pattern."""
    match node:
        case ast.Tuple(elts=items, ctx=ast.Load()) if len(items) > 1:
            if all(isinstance(item, ast.Constant | ast.Name) for item in items):
                for index, item in enumerate(items):
                    yield f"without {ast.unparse(item)}", _with(node, elts=_without(items, index))
        case ast.Constant(value=str(text)) if _LOOKS_LIKE_A_PATTERN.search(text):
            yield from _pattern_slips(text)
        case ast.comprehension(ifs=[_, *_]):
            yield "unfiltered", _with(node, ifs=[])
        case ast.Call(func=ast.Name("isinstance"), args=[value, _]):
            yield "as not null", ast.Compare(value, [ast.IsNot()], [ast.Constant(None)])
        case ast.Call(func=ast.Name("sorted"), args=args):
            yield "unsorted", ast.Call(ast.Name("list", ast.Load()), args, [])
        case ast.Call(func=ast.Attribute(value=text, attr=method)) if method in _TEXT_METHODS:
            yield f"without {method}", text
        case ast.Call(func=ast.Attribute(value=record, attr="closed" | "rebuilt")):
            yield "left open", record
        case ast.Call(func=ast.Name("OneOf"), args=words) if len(words) > 1:
            for index, word in enumerate(words):
                yield f"without {ast.unparse(word)}", _with(node, args=_without(words, index))
        case ast.Call(args=[ast.Dict() as table, *rest]) if _called(node) in _RECORD_MAKERS:
            for how, changed in _member_slips(table):
                yield how, _with(node, args=[changed, *rest])


def _other_walks(items: ast.expr) -> Iterator[tuple[str, ast.expr]]:
    for how, step in _OTHER_WALKS.items():
        yield how, ast.parse(f"[*({ast.unparse(items)})][{step}]", mode="eval").body


def mixups(node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    """What a porter gets the wrong way round, or walks wrongly: operands, branches and loops."""
    match node:
        case ast.Call(args=[first, second, *rest]) if _called(node) != "isinstance":
            yield "arguments swapped", _with(node, args=[second, first, *rest])
        case ast.Compare(left, [ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()], [right]):
            yield "sides swapped", _with(node, left=right, comparators=[left])
        case ast.BinOp(left, ast.Sub() | ast.Div() | ast.FloorDiv() | ast.Mod(), right):
            yield "operands swapped", _with(node, left=right, right=left)
        case ast.IfExp(body=body, orelse=orelse):
            yield "branches swapped", _with(node, body=orelse, orelse=body)
        case ast.Dict(values=values):
            for at in range(len(values) - 1):
                swapped = [*values[:at], values[at + 1], values[at], *values[at + 2 :]]
                yield f"values {at} and {at + 1} swapped", _with(node, values=swapped)
        case ast.For(iter=items) | ast.comprehension(iter=items):
            for how, others in _other_walks(items):
                yield how, _with(node, iter=others)
        case ast.Return(value=ast.expr()):
            yield "returns nothing", ast.Return(None)


def _is_inert(node: ast.AST) -> bool:
    match node:
        case ast.Expr(value=ast.Constant()) | ast.Assert() | ast.If(test=ast.Name("TYPE_CHECKING")):
            return True
        case ast.Assign(targets=[ast.Name("__all__" | "__slots__")]):
            return True
        case ast.Assign(targets=[ast.Name(name)]) if name in _PROSE_NAMES:
            return True
        case ast.AnnAssign(annotation=ast.Name("TypeAlias")):
            return True
        case ast.Assign(value=ast.Call(func=ast.Name(name))):
            return name in _TYPE_MAKERS
        case ast.Subscript(value=ast.Name("Literal")):
            return True
    return False


def mutants_of(file: Path, module: str, operators: Operators) -> Iterator[Mutant]:
    seen: Counter[str] = Counter()

    def visit(
        node: ast.AST, scope: str, route: tuple[tuple[str, int | None], ...]
    ) -> Iterator[Mutant]:
        if _is_inert(node):
            return
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            scope = f"{scope}.{node.name}"
        for how, replacement in operators(node):
            change = f"`{ast.unparse(node).strip().splitlines()[0][:70]}` {how[:60]}"
            seen[key := f"{scope} {change}"] += 1
            name = hashlib.sha256(f"{key} {seen[key]}".encode()).hexdigest()[:10]
            yield Mutant(name, file, scope, getattr(node, "lineno", 0), change, route, replacement)
        prose = _PROSE_ARGUMENTS.get(_called(node), ()) if isinstance(node, ast.Call) else ()
        for field, value in ast.iter_fields(node):
            children = enumerate(value) if isinstance(value, list) else [(None, value)]
            for index, child in children:
                skipped = field in _SKIPPED_FIELDS or (field == "args" and index in prose)
                if isinstance(child, ast.AST) and not skipped:
                    yield from visit(child, scope, (*route, (field, index)))

    return visit(ast.parse(file.read_bytes()), module, ())
