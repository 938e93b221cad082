"""JSON schemas plain enough for every model provider: some refuse `$ref`, or a union with null."""

from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema


class _PlainSchema(GenerateJsonSchema):
    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def plain_schema(model: type[BaseModel]) -> dict[str, Any]:
    schema = model.model_json_schema(schema_generator=_PlainSchema)
    definitions = schema.pop("$defs", {})

    def inline(node: Any) -> Any:
        if not isinstance(node, dict):
            return node
        merged = definitions[node["$ref"].rpartition("/")[2]] | node if "$ref" in node else node
        return {key: inline(value) for key, value in merged.items() if key != "$ref"}

    inlined: dict[str, Any] = inline(schema)
    return inlined
