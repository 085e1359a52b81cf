"""The constraints of the JSON Schema in the OCEL 2.0 specification (Berti and others, 2023)."""

STRING, TIME = {"type": "string"}, {"type": "string", "format": "date-time"}


def array_of(required, **optional):
    items = {"type": "object", "properties": required | optional, "required": list(required)}
    return {"type": "array", "items": items}


TYPES = array_of({"name": STRING, "attributes": array_of({"name": STRING, "type": STRING})})
RELATIONSHIPS = array_of({"objectId": STRING, "qualifier": STRING})
SCHEMA = {
    "$schema": "http://json-schema.org/draft-07/schema#",
    "type": "object",
    "properties": {
        "eventTypes": TYPES,
        "objectTypes": TYPES,
        "events": array_of(
            {"id": STRING, "type": STRING, "time": TIME},
            attributes=array_of({"name": STRING, "value": STRING}),
            relationships=RELATIONSHIPS,
        ),
        "objects": array_of(
            {"id": STRING, "type": STRING},
            attributes=array_of({"name": STRING, "value": STRING, "time": TIME}),
            relationships=RELATIONSHIPS,
        ),
    },
    "required": ["eventTypes", "objectTypes", "events", "objects"],
}
