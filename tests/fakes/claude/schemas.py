"""The subset of JSON Schema that structured output and strict tools accept."""

from tests.fakes.claude.request import require

KEYWORDS = {
    *("type", "properties", "required", "additionalProperties", "items", "minItems", "enum", "const", "default"),
    *("anyOf", "allOf", "$ref", "$defs", "definitions", "$schema", "title", "description", "format", "pattern"),
}
FORMATS = {"date-time", "time", "date", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid"}


def check_schemas(schemas):
    """The counts are per request, so all of a request's schemas are checked together."""
    nodes = [node for schema in schemas for node in _walk(schema, schema, ())]
    optional = sum(len(node.get("properties", {}).keys() - set(node.get("required", []))) for node in nodes)
    require(optional <= 24, f"schema: {optional} optional fields, at most 24 are supported")
    unions = sum("anyOf" in node or isinstance(node.get("type"), list) for node in nodes)
    require(unions <= 16, f"schema: {unions} union fields, at most 16 are supported")


def _walk(node, root, refs):
    require(isinstance(node, dict), "schema: each part must be an object")
    require(node.keys() <= KEYWORDS, f"schema: {sorted(node.keys() - KEYWORDS)} not supported")
    require(node.keys() & {"type", "anyOf", "allOf", "$ref", "enum", "const"}, "schema: each part needs a type")
    require(node.get("minItems", 0) <= 1, "schema: minItems above 1 is not supported")
    require(node.get("format", "date") in FORMATS, f"schema: format {node.get('format')!r} is not supported")
    if node.get("type") == "object" or "properties" in node:
        require(node.get("additionalProperties") is False, "schema: objects need additionalProperties: false")
    yield node
    if ref := node.get("$ref"):
        require(ref != "#" and ref not in refs, "schema: recursion is not supported")
        section, _, name = ref.removeprefix("#/").partition("/")
        require(name in root.get(section, {}), f"schema: cannot resolve {ref}")
        yield from _walk(root[section][name], root, (*refs, ref))
    items = [node["items"]] if "items" in node else []
    for child in (*node.get("properties", {}).values(), *node.get("anyOf", []), *node.get("allOf", []), *items):
        yield from _walk(child, root, refs)
