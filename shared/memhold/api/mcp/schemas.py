"""JSON schemas that a model reads at a glance: nested in place, and with a `type` on every argument."""

from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema


class _PlainSchema(GenerateJsonSchema):
    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        # Null has to stay: OpenAI's strict mode requires every argument, and sends null for those that it leaves out.
        inner = self.resolve_ref_schema(self.generate_inner(schema["schema"]))
        return inner | {"type": [inner["type"], "null"]}

    def list_schema(self, schema: core_schema.ListSchema) -> JsonSchemaValue:
        listed = super().list_schema(schema)
        return listed | {"items": self.resolve_ref_schema(listed["items"])}

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def plain_schema(model: type[BaseModel]) -> dict[str, Any]:
    return model.model_json_schema(schema_generator=_PlainSchema)
