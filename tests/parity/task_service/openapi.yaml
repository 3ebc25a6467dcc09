openapi: 3.0.3
info: {title: Tasks, version: "1"}
paths:
  /v1/tasks:
    post:
      operationId: addTask
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewTask"}
    get:
      operationId: listTasks
      parameters:
        - {name: text, in: query, schema: {type: string}}
        - {name: offset, in: query, schema: {type: integer}}
  /v1/tasks/{id}:
    get: {operationId: getTask}
    delete: {operationId: removeTask}
  /v1/tasks/{id}/state:
    put:
      operationId: moveTask
      requestBody:
        content:
          application/json:
            schema:
              required: [state]
              properties:
                state: {type: string, enum: [open, doing, done]}
  /v1/tasks/{id}/postpone:
    post:
      operationId: postponeTask
      requestBody:
        content:
          application/json:
            schema:
              required: [hours]
              properties:
                hours: {type: integer, minimum: 1, maximum: 1000}
  /v1/tasks/{id}/summary:
    get: {operationId: summariseTask}
components:
  schemas:
    NewTask:
      required: [title]
      properties:
        title: {type: string, minLength: 1, maxLength: 2000}
        tags: {type: array, items: {type: string}}
        points: {type: integer, minimum: 0}
    Task:
      properties:
        task_id: {type: integer}
