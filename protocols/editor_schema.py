"""The JSON schema from which an editor completes and explains a protocol."""

from typing import Any

from protocols.schema import Protocol


def json_schema(protocol: Protocol) -> dict[str, Any]:
    """Differences are described as a condition in which nothing is required."""
    schema = protocol.model_json_schema()
    for each in (schema, *schema["$defs"].values()):
        each.pop("required", None)
    schema["properties"]["forces"] = {"type": "object", "additionalProperties": {"type": "object"}}
    settings = {key: schema["properties"][key] for key in protocol.condition_type.model_fields}

    def differences(**extra: object) -> dict[str, Any]:
        return {"type": "object", "properties": settings | extra, "additionalProperties": False}

    name, table = {"type": "string"}, {"type": "object"}
    names = {"type": "array", "items": name}
    schema["$defs"]["Language"]["properties"]["texts"] = {"$ref": "#/$defs/Texts"}
    schema["$defs"]["Phase"]["properties"] |= {"settings": table, "gradual": table}
    schema["properties"]["extends"], schema["properties"]["plugins"] = name, names
    schema["properties"]["training"] |= differences(like=name)
    schema["properties"]["conditions"]["additionalProperties"] = differences(like=name, levels=table)
    schema["properties"]["groups"]["additionalProperties"] = differences(conditions=names, levels=table)
    return schema
