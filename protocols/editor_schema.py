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
    texts = {"$ref": "#/$defs/Texts"}
    # The keys of another task are not known here, so `munin check` alone judges a table that may have one.
    other_kind = {"required": ["kind"], "properties": {"kind": {"not": {"const": protocol.task.kind}}}}
    of_other_task = [{"required": ["task"], "properties": {"task": other_kind}}]
    if others := [name for name in protocol.conditions if protocol.task_of(name).kind != protocol.task.kind]:
        of_other_task.append({"required": ["like"], "properties": {"like": {"enum": others}}})
    condition = differences(like=text, levels=table, texts=texts)
    schema["properties"]["training"] |= {"anyOf": [differences(like=text, texts=texts), *of_other_task]}
    schema["properties"]["conditions"]["additionalProperties"] = {"anyOf": [condition, *of_other_task]}
    schema["properties"]["groups"]["additionalProperties"] = differences(conditions=names, levels=table, texts=texts)
    return schema
