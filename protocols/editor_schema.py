"""The JSON schema from which an editor completes and explains a protocol."""

from typing import Any

from protocols.plugins import PROCEDURES
from protocols.schema import Protocol


def json_schema(protocol: Protocol) -> dict[str, Any]:
    """Differences are described as a condition in which nothing is required."""
    schema = protocol.model_json_schema()
    for name in protocol.procedure_names:
        procedure = protocol.found_plugins.find(PROCEDURES, name).model_json_schema()
        schema["$defs"] |= procedure.pop("$defs", {}) | {f"{name}_table": procedure}
        schema["properties"][name] = {"anyOf": [{"$ref": f"#/$defs/{name}_table"}, {"const": False}]}
    for definition in (schema, *schema["$defs"].values()):
        definition.pop("required", None)
    schema["properties"]["forces"] = {"type": "object", "additionalProperties": {"type": "object"}}
    settings = {key: schema["properties"][key] for key in protocol.condition_type.model_fields}

    def differences(**extra: object) -> dict[str, Any]:
        return {"type": "object", "properties": settings | extra, "additionalProperties": False}

    text, table = {"type": "string"}, {"type": "object"}
    names = {"type": "array", "items": text}
    schema["$defs"]["Language"]["properties"]["texts"] = {"$ref": "#/$defs/Texts"}
    schema["$defs"]["Phase"]["properties"] |= {"settings": table, "gradual": table}
    schema["properties"]["extends"], schema["properties"]["plugins"] = text, names
    schema["properties"]["training"] |= differences(like=text)
    schema["properties"]["conditions"]["additionalProperties"] = differences(like=text, levels=table)
    schema["properties"]["groups"]["additionalProperties"] = differences(conditions=names, levels=table)
    return schema
