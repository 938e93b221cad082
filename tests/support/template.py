"""template.yaml as CloudFormation would resolve it, and AWS's documented rules for its routes, filters and policies."""

import json
import re
from fnmatch import fnmatchcase

import yaml

from tests.support.processes import ROOT

_NO_VALUE = object()


class _Loader(yaml.SafeLoader):
    pass


def _intrinsic(loader, name, node):
    value = node.value if isinstance(node, yaml.ScalarNode) else loader.construct_sequence(node, deep=True)
    return {f"!{name}": value}


_Loader.add_multi_constructor("!", _intrinsic)


class Template:
    """A reference to a resource resolves to its logical id, and an attribute to `Id.Attribute`."""

    def __init__(self, **parameters):
        self._source = yaml.load((ROOT / "template.yaml").read_text(), _Loader)
        defaults = {name: parameter["Default"] for name, parameter in self._source["Parameters"].items()}
        self._values = defaults | parameters | {"AWS::NoValue": _NO_VALUE}
        self.resources = {
            name: self._resolve(resource)
            for name, resource in self._source["Resources"].items()
            if "Condition" not in resource or self._holds(resource["Condition"])
        }
        self.outputs = {name: self._resolve(output["Value"]) for name, output in self._source["Outputs"].items()}
        shared = self._resolve(self._source["Globals"]["Function"])
        # By the name of the folder under functions/.
        self.functions = {
            own["CodeUri"].removeprefix("functions/"): (
                shared | own | {"Id": name, "Layers": shared["Layers"] + own.get("Layers", [])}
            )
            for name, own in self.of_type("AWS::Serverless::Function").items()
        }
        self.routes = {
            event["Properties"]["Path"]: name
            for name, function in self.functions.items()
            for event in function.get("Events", {}).values()
            if event["Type"] == "HttpApi" and event["Properties"]["Method"] == "ANY"
        }

    def of_type(self, kind):
        return {name: each.get("Properties", {}) for name, each in self.resources.items() if each["Type"] == kind}

    def properties(self, name):
        return self.resources[name]["Properties"]

    def function_for(self, path):
        """A full match comes first, then a greedy one, then $default. AWS does not say how it breaks a tie."""
        for greedy in (False, True):
            found = [key for key in self.routes if key.endswith("+}") == greedy and _route_matches(key, path)]
            if found:
                [only] = found
                return self.routes[only]
        return self.routes["$default"]

    def wakes_indexer(self, record):
        filters = self.properties("IndexerTrigger")["FilterCriteria"]["Filters"]
        return any(_filter_matches(json.loads(each["Pattern"]), record) for each in filters)

    def statements(self, function):
        """Yield (policy, statement)."""
        for policy in self.functions[function]["Policies"]:
            for statement in self.properties(policy)["PolicyDocument"]["Statement"]:
                yield policy, statement

    def allowing(self, function, action, resource, partition=""):
        """Return the policies that allow the call, or none if one denies it."""
        effects = [
            (policy, statement["Effect"])
            for policy, statement in self.statements(function)
            if action in statement["Action"]
            and fnmatchcase(resource, statement["Resource"])
            and any(fnmatchcase(partition, pattern) for pattern in _leading_keys(statement))
        ]
        return set() if any(effect == "Deny" for _, effect in effects) else {policy for policy, _ in effects}

    def _holds(self, condition):
        return self._resolve(self._source["Conditions"][condition])

    def _resolve(self, node):
        match node:
            case {"!Ref": name} | {"!GetAtt": name}:
                return self._values.get(name, name)
            case {"!Sub": text}:
                return re.sub(r"\$\{(.+?)\}", lambda found: str(self._values.get(found[1], found[1])), text)
            case {"!If": [condition, if_so, if_not]}:
                return self._resolve(if_so if self._holds(condition) else if_not)
            case {"!Equals": [left, right]}:
                return self._resolve(left) == self._resolve(right)
            case {"!Not": [inner]}:
                return not self._resolve(inner)
            case dict():
                return {key: self._resolve(value) for key, value in node.items()}
            case list():
                return [value for value in map(self._resolve, node) if value is not _NO_VALUE]
        return node


def _route_matches(key, path):
    parts = [".+" if part.endswith("+}") else "[^/]+" if "{" in part else re.escape(part) for part in key.split("/")]
    return re.fullmatch("/".join(parts), path)


def _filter_matches(pattern, value):
    if isinstance(pattern, dict):
        return isinstance(value, dict) and all(_filter_matches(inner, value.get(key)) for key, inner in pattern.items())
    return any(str(value).startswith(rule["prefix"]) if isinstance(rule, dict) else value == rule for rule in pattern)


def _leading_keys(statement):
    return statement.get("Condition", {}).get("ForAnyValue:StringLike", {}).get("dynamodb:LeadingKeys", ["*"])
