"""A task list in SQLite. The REST server and the ACP agent are two processes on one file."""

import json
import os
import sqlite3
import time

STATES = ("open", "doing", "done")


class Refused(Exception):
    def __init__(self, reason):
        self.reason = reason


def need(holds):
    if not holds:
        raise Refused("invalid")


def is_whole(value, low, high):
    return type(value) is int and low <= value <= high


def now_ms():
    return time.time_ns() // 10**6


database = sqlite3.connect(os.environ["TASKS_FILE"], isolation_level=None, timeout=60)
database.execute("pragma journal_mode = wal")
database.execute("pragma synchronous = off")
database.execute("create table if not exists tasks (id integer primary key, body text)")


def clear():
    database.execute("delete from tasks")


def load(task_id):
    need(type(task_id) is int)
    row = database.execute("select body from tasks where id = ?", [str(task_id)]).fetchone()
    if not row:
        raise Refused("missing")
    return {"taskId": task_id, **json.loads(row[0])}


def save(task):
    body = {key: value for key, value in task.items() if key != "taskId"}
    database.execute("replace into tasks values (?, ?)", [task["taskId"], json.dumps(body)])
    return task


def add(params):
    title, tags = params.get("title"), params.get("tags", [])
    points = params.get("points", 1)
    need(isinstance(title, str) and 0 < len(title) <= 2000)
    need(isinstance(tags, list) and all(isinstance(tag, str) for tag in tags))
    need(is_whole(points, 0, 2**53))
    task = {"title": title, "tags": tags, "points": points, "state": "open", "dueAt": None}
    task["updatedAt"] = now_ms()
    added = database.execute("insert into tasks (body) values (?)", [json.dumps(task)])
    return {"taskId": added.lastrowid, **task}


def get(params):
    return load(params.get("taskId"))


def search(params):
    need(isinstance(text := params.get("text", ""), str))
    rows = database.execute("select id, body from tasks order by id")
    found = ({"taskId": task_id, **json.loads(body)} for task_id, body in rows)
    return [task for task in found if text in task["title"]]


def move(params):
    need(params.get("state") in STATES)
    return save(get(params) | {"state": params["state"], "updatedAt": now_ms()})


def postpone(params):
    need(is_whole(hours := params.get("hours"), 1, 1000))
    return save(get(params) | {"dueAt": now_ms() + hours * 3_600_000})


def summarise(params):
    """The lines of a summary, which are streamed."""
    task = get(params)
    return [task["title"], *task["tags"], task["state"]]


def remove(params):
    database.execute("delete from tasks where id = ?", [get(params)["taskId"]])
    return {"left": len(search({}))}
