"""JSON Schemas of grid and task files, for editors. They describe the usual spellings, and `plan` checks the rest."""

from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from agentlab_pipeline.agents.providers.table import PROVIDERS
from agentlab_pipeline.agents.registry import agent_names
from agentlab_pipeline.core.axes import AGENT
from agentlab_pipeline.core.form import as_list
from agentlab_pipeline.grid.axes import BUILT_IN_AXES, built_in_values
from agentlab_pipeline.grid.catalogue import load_catalogue
from agentlab_pipeline.grid.grid_file import MAX_OPTIMAL_CELLS, GridFile
from agentlab_pipeline.grid.limits import SETTING_DEFAULTS
from agentlab_pipeline.tasks.task import TaskFile
from agentlab_pipeline.workspace.kits.kit import CONDITION, WITH, WITHOUT

# An editor reads an unquoted 25 as a number, and may read `on` as true. Agent Lab reads both as text.
_SCALAR: JsonSchemaValue = {"type": ["string", "number", "boolean"]}
_TEXT: JsonSchemaValue = {"type": "string"}
_SHORTHANDS: dict[str, JsonSchemaValue] = {
    "Wording": _TEXT,
    "FileSource": _TEXT,
    "Starter": _TEXT,
    "Checks": _TEXT,
    "Install": {"enum": ["auto"]},
    "PlantedForm": {"type": "number", "minimum": -1, "maximum": 1},
    "ValueForm": {"type": ["string", "null"]},
}


def _one_or_many(item: JsonSchemaValue) -> JsonSchemaValue:
    return {"anyOf": [{"type": "array", "items": item}, item]}


class _AsTyped(GenerateJsonSchema):
    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        return super().str_schema(schema) | _SCALAR

    def function_before_schema(self, schema: core_schema.BeforeValidatorFunctionSchema) -> JsonSchemaValue:
        generated = super().function_before_schema(schema)
        return _one_or_many(generated["items"]) if schema["function"]["function"] is as_list else generated

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _generate(model: type[BaseModel]) -> JsonSchemaValue:
    schema = model.model_json_schema(schema_generator=_AsTyped)
    definitions = schema["$defs"]
    for name in definitions.keys() & _SHORTHANDS.keys():
        definitions[name] = {"anyOf": [definitions[name], _SHORTHANDS[name]]}
    return {"$schema": _AsTyped.schema_dialect, **schema}


def task_schema() -> JsonSchemaValue:
    schema = _generate(TaskFile)
    schema["properties"]["not_applicable"]["propertyNames"] = {"enum": list(BUILT_IN_AXES)}
    # `install` or `extends` may give the command.
    del schema["$defs"]["Checks"]["anyOf"][0]["required"]
    return schema


def grid_schema() -> JsonSchemaValue:
    schema = _generate(GridFile)
    properties, definitions = schema["properties"], schema["$defs"]
    axes = {axis: _one_or_many(_value_schema(axis)) for axis in (AGENT, *BUILT_IN_AXES, *SETTING_DEFAULTS)}
    own_axis = {"type": "object", "minProperties": 1, "additionalProperties": {"$ref": "#/$defs/ValueForm"}}
    conditions = {"anyOf": [_one_or_many({"enum": [WITHOUT, WITH]}), own_axis]}
    properties["axes"] |= {"properties": axes | {CONDITION: conditions}, "additionalProperties": own_axis}
    del definitions["AxisForm"]
    definitions["RuleForm"]["properties"]["when"]["properties"] = axes
    size = {"optimal": {"type": "integer", "minimum": 1, "maximum": MAX_OPTIMAL_CELLS}}
    optimal = {"type": "object", "properties": size, "required": ["optimal"], "additionalProperties": False}
    definitions["Design"] = {"anyOf": [{"enum": ["full", "one_at_a_time", "plackett_burman", "search"]}, optimal]}
    margin = {"cheapest_within": {"type": "number", "minimum": 0, "exclusiveMaximum": 1}}
    cheapest = {"type": "object", "properties": margin, "required": list(margin), "additionalProperties": False}
    definitions["Goal"] = {"anyOf": [{"enum": ["best"]}, cheapest]}
    properties["design"]["default"] = "full"
    definitions["RecipeForm"]["properties"]["command"] = _one_or_many(_SCALAR)
    properties["max_age"] = _TEXT | {"description": properties["max_age"]["description"]}
    properties[AGENT] = axes[AGENT] | {"description": properties[AGENT]["description"]}
    return schema


def _value_schema(axis: str) -> JsonSchemaValue:
    if axis == AGENT:
        return _TEXT | {"examples": agent_names()}
    if axis == "model":
        return _SCALAR | {"examples": list(load_catalogue({}))}
    if axis == "provider":
        return {"enum": list(PROVIDERS)}
    if axis == "max_budget":
        return _SCALAR | {"examples": list(built_in_values()[axis])}
    if axis in SETTING_DEFAULTS:
        return _SCALAR | {"examples": [SETTING_DEFAULTS[axis]]}
    labels = list(built_in_values()[axis])
    switches = [meaning for label, meaning in (("on", True), ("off", False)) if label in labels]
    return {"enum": [*labels, *switches]}
