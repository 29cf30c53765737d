"""Telling whether a result's rows are still in the order of the input, when no index says so."""

from __future__ import annotations

import dis
import functools
import inspect
import itertools
import math
import types
from collections.abc import Callable, Iterator
from typing import Any

from topohost._load import callee_of

MOVERS = frozenset(
    {
        *("sort", "sort_by", "sort_values", "sort_index", "nlargest", "nsmallest", "top_k"),
        *("bottom_k", "join", "join_asof", "join_where", "merge", "merge_asof", "merge_ordered"),
        *("groupby", "group_by", "partition_by", "value_counts", "unique", "pivot", "pivot_table"),
        *("concat", "concat_tables", "vstack", "explode", "sample", "shuffle", "reverse", "sql"),
    }
)


def mover_in(function: Callable[..., Any]) -> str:
    """Return an operation that can move rows, if the function or a helper of its project names one.

    It only decides which functions are worth the cost of a check.
    """
    kind = type(getattr(callee_of(function), "__self__", function))
    waiting: list[Any] = [callee_of(function)]
    seen: set[types.CodeType] = set()
    while waiting:
        helper = inspect.unwrap(waiting.pop())
        if isinstance(helper, functools.partial):
            waiting.append(helper.func)
        if (code := getattr(helper, "__code__", None)) is None or code in seen:
            continue
        if seen and "-packages" in code.co_filename and helper.__module__ != function.__module__:
            continue
        seen.add(code)
        names, scope = list(names_in(code)), helper.__globals__
        if mover := next((name for name in names if name in MOVERS), ""):
            return mover
        modules = [vars(m) for m in map(scope.get, names) if isinstance(m, types.ModuleType)]
        for place, name in itertools.product((scope, *modules, *map(vars, kind.__mro__)), names):
            if isinstance(found := place.get(name), (types.FunctionType, staticmethod)):
                waiting.append(found)
    return ""


def names_in(code: types.CodeType) -> Iterator[str]:
    follows_constant = False
    for step in dis.get_instructions(code):
        if step.opcode in dis.hasname and not (follows_constant and step.argval == "join"):
            yield step.argval  # That leaves out " ".join.
        follows_constant = step.opname == "LOAD_CONST"
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from names_in(constant)


def are_alike(first: Any, second: Any) -> bool:
    """Allow for rounding, which can depend on a row's place in an array."""
    if type(first) is not type(second):
        return bool(first == second)
    if isinstance(first, dict):
        return are_alike([*first, *first.values()], [*second, *second.values()])
    if isinstance(first, list):
        return len(first) == len(second) and all(map(are_alike, first, second))
    if isinstance(first, float):
        return math.isclose(first, second, rel_tol=1e-6) or (first != first and second != second)
    return bool(first == second)
