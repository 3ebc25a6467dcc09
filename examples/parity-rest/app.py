"""The REST side, on FastAPI. The ACP agent is served beside it, at /acp."""

import json
from typing import Annotated

import store
from acp.http.asgi import create_asgi_app
from agent import ChatAgent
from fastapi import FastAPI, Query
from fastapi.responses import JSONResponse, StreamingResponse

PAGE_SIZE = 20

app = FastAPI(title="Chat")


@app.exception_handler(store.NoSuchSession)
async def no_such_session(request, error):
    return JSONResponse({"detail": "No such session"}, status_code=404)


@app.post("/sessions", status_code=201)
async def create_session(new: store.NewSession):
    return {"id": store.create(new).id}


@app.get("/sessions")
async def list_sessions(cwd: str | None = None, cursor: Annotated[int, Query(ge=0)] = 0):
    found, end = store.in_folder(cwd), cursor + PAGE_SIZE
    return {"items": found[cursor:end], "next_cursor": end if end < len(found) else None}


@app.post("/sessions/{session_id}/messages")
async def send_message(session_id: str, message: store.Message):
    pieces = store.reply(session_id, message)

    async def events():
        for piece in pieces:
            yield f"data: {json.dumps({'delta': piece})}\n\n"
        yield f"data: {json.dumps({'stop_reason': 'end_turn'})}\n\n"

    return StreamingResponse(events(), media_type="text/event-stream")


@app.put("/sessions/{session_id}/title")
async def rename_session(session_id: str, title: store.Title):
    session = store.rename(session_id, title)
    return {"title": session.title, "updated_at": session.updated_at}


@app.put("/sessions/{session_id}/reminder")
async def remind_session(session_id: str, reminder: store.Reminder):
    return {"remind_at": store.remind(session_id, reminder)}


@app.delete("/sessions/{session_id}", status_code=204)
async def delete_session(session_id: str):
    store.delete(session_id)


# Only for tests. A real service would add this route only where it may be wiped.
@app.post("/test/reset", status_code=204)
async def reset():
    store.sessions.clear()


app.mount("/", create_asgi_app(ChatAgent))
