"""Deciding where a function's arguments come from, by topohost's rules."""

from __future__ import annotations

import os
from typing import Any

from topohost._api import Reject
from topohost._load import LoadError
from topohost._storm.conversion import convert

Parameter = dict[str, Any]

NOT_KEPT = (
    "needs a host that keeps it, which Storm's multilang protocol cannot ask for; "
    'run the function in topohost, as a "python" component'
)


class Binder:
    def __init__(
        self, parameters: list[Parameter], options: dict[str, Any], by_hand: dict[str, str]
    ) -> None:
        self.options, self.by_hand = options, by_hand
        self.named = {p["name"]: p for p in parameters if p["kind"] in ("positional", "keyword")}
        self.positional = [name for name, p in self.named.items() if p["kind"] == "positional"]
        self.takes_rest = len(self.named) < len(parameters)
        check_known(by_hand, self.positional)
        if not any(p["kind"] == "rest_by_name" for p in parameters):
            check_known(options, list(self.named))

    def bind(self, fields: list[str]) -> dict[str, Any]:
        """Return a binding as in the batch protocol. A column also has the index of its "field"."""
        matched = self.match(fields)
        columns, options = [], []
        for name, parameter in self.named.items():
            if name in matched:
                columns.append({**parameter, "rest": False, "field": matched[name]})
            elif name in self.options:
                options.append(self.option(parameter))
            elif (name == "state" and not parameter["scalar"]) if fields else name == "position":
                raise LoadError(f"parameter {name!r} {NOT_KEPT}")
            elif not parameter["has_default"]:
                raise LoadError(f"nothing provides parameter {name!r}; the fields are {fields}")
        rest = {"rest": True, "type": "", "optional": False}
        for index, name in enumerate(fields):
            if self.takes_rest and index not in matched.values() and name not in self.named:
                columns.append({**rest, "name": name, "field": index})
        for name, value in self.options.items():
            if name not in self.named and name not in fields:
                options.append({**rest, "name": name, "value": value})
        return {"columns": columns, "options": options}

    def match(self, fields: list[str]) -> dict[str, int]:
        for field in self.by_hand.values():
            if field not in fields:
                raise LoadError(f'"args" names {field!r}, but the fields are {fields}')
        wanted = {name: self.by_hand.get(name, name) for name in self.positional}
        matched = {name: fields.index(field) for name, field in wanted.items() if field in fields}
        free = [name for name in self.positional if name not in self.options and name != "state"]
        required = [name for name in free if not self.named[name]["has_default"]]
        if len(fields) == 1 and not matched and 1 in (len(free), len(required)):
            return {free[0]: 0}
        return matched

    def option(self, parameter: Parameter) -> dict[str, Any]:
        name, kind = parameter["name"], parameter["type"]
        if isinstance(value := self.options[name], str):
            kind = kind or parameter["default_type"]
            value = os.path.abspath(value) if kind == "path" and value else value
        try:
            value = convert(value, kind, parameter["optional"])
        except Reject as error:
            raise LoadError(f"parameter {name!r} cannot take its option: {error}") from None
        return {
            "name": name,
            "rest": False,
            "type": kind,
            "value": value,
            "container": parameter["container"],
        }


def check_known(given: dict[str, Any], names: list[str]) -> None:
    for name in given:
        if name not in names:
            raise LoadError(f"the function has no parameter {name!r} among {names}")
