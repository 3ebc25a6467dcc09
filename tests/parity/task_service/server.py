"""The task list over REST, on aiohttp: offset pages, 202 with polling, and JSON lines."""

import json
import os
import re
from itertools import count

import tasks
from aiohttp import web

PAGE_SIZE = 50
STATUSES = {"invalid": 400, "missing": 404}
routes, jobs, job_numbers = web.RouteTableDef(), {}, count(1)


def snake(task):
    return {re.sub("[A-Z]", lambda c: f"_{c[0].lower()}", key): v for key, v in task.items()}


async def params_of(request):
    params = await request.json() if request.can_read_body else dict(request.query)
    if "id" in request.match_info:
        tasks.need(re.fullmatch("-?[0-9]+", request.match_info["id"]))
        params["taskId"] = int(request.match_info["id"])
    return params


@web.middleware
async def refusals(request, handler):
    try:
        return await handler(request)
    except tasks.Refused as refusal:
        return web.json_response({"error": refusal.reason}, status=STATUSES[refusal.reason])


@routes.post("/v1/tasks")
async def add(request):
    new = await params_of(request)
    return web.json_response(snake(tasks.add(new)), status=201)


@routes.get("/v1/tasks")
async def search(request):
    query = await params_of(request)
    found, start = tasks.search(query), int(query.get("offset", 0))
    return web.json_response({"data": [snake(task) for task in found[start : start + PAGE_SIZE]]})


@routes.get("/v1/tasks/{id}")
async def get(request):
    shown = snake(tasks.get(await params_of(request)))
    return web.json_response(shown)


@routes.put("/v1/tasks/{id}/state")
async def move(request):
    change = await params_of(request)
    return web.json_response(snake(tasks.move(change)))


@routes.post("/v1/tasks/{id}/postpone")
async def postpone(request):
    delay = await params_of(request)
    done = {"status": "done", "result": snake(tasks.postpone(delay))}
    jobs[number := str(next(job_numbers))] = [done, {"status": "running"}]
    return web.json_response({}, status=202, headers={"Location": f"/v1/jobs/{number}"})


@routes.get("/v1/jobs/{number}")
async def job(request):
    return web.json_response(jobs[request.match_info["number"]].pop())


@routes.get("/v1/tasks/{id}/summary")
async def summarise(request):
    lines = tasks.summarise(await params_of(request))
    records = [*({"text": line} for line in lines), {"line_count": len(lines)}]
    body = "".join(json.dumps(record) + "\n" for record in records)
    return web.Response(text=body, content_type="application/x-ndjson")


@routes.delete("/v1/tasks/{id}")
async def remove(request):
    named = await params_of(request)
    return web.json_response(tasks.remove(named))


@routes.post("/reset")
async def reset(request):
    tasks.clear()
    return web.Response(status=204)


app = web.Application(middlewares=[refusals])
app.add_routes(routes)
web.run_app(app, host="127.0.0.1", port=int(os.environ["PORT"]), access_log=None)
