openapi: 3.0.3
info: {title: Shop, version: "1"}
paths:
  /orders/{id}:
    get:
      summary: Read an order
      responses:
        "200": {description: The order}
    delete:
      summary: Cancel an order
      parameters:
        - {name: id, in: path, required: true, description: The order's number, schema: {type: integer}}
      responses:
        "204": {description: Cancelled}
        "409": {description: Already shipped}
