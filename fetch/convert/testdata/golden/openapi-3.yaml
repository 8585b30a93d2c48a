openapi: 3.1.0
info: {title: Shop, version: 1.10}
servers: [{url: /v1}]
security: [{key: []}]
x-shared: &shared
  description: Not found
paths:
  /orders/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
      - {$ref: "#/components/parameters/trace"}
    put:
      tags: [Orders]
      summary: Replace an order
      description: "# Limits\nOnce a day."
      security: [{login: [write], key: []}, {}]
      parameters: [{name: id, in: path, required: true, schema: {type: integer, minimum: 1}}]
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/Order"}, example: {note: hi}}
      responses:
        200:
          description: Done
          headers: {ETag: {schema: {type: string}}}
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Order"}}}}
        404: {<<: *shared}
        500: {$ref: "errors.yaml#/Failure"}
    delete: {deprecated: true}
components:
  parameters:
    trace: {name: X-Trace, in: header, schema: {type: array, items: {type: string, enum: [a, b]}}}
  securitySchemes:
    key: {type: apiKey, in: header, name: X-Key}
    login: {type: oauth2}
  schemas:
    Base: {properties: {id: {type: integer, readOnly: true}}}
    Order:
      allOf:
        - $ref: "#/components/schemas/Base"
        - required: [id]
          properties:
            note: {anyOf: [{type: string}, {type: "null"}], description: "Free text.\n\nShort."}
            parent: {$ref: "#/components/schemas/Order"}
            pay: {oneOf: [{title: Card, properties: {number: {type: string}}}, {const: cash}]}
