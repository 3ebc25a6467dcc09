"""The ACP side, on the official Python SDK: four standard methods and two extensions."""

import acp
import store
from acp import schema


def session_info(session):
    return schema.SessionInfo(
        session_id=session.id,
        cwd=session.cwd,
        title=session.title,
        updated_at=session.updated_at,
        field_meta={"messageCount": session.message_count, "remindAt": session.remind_at},
    )


def existing(session_id):
    if not isinstance(session_id, str):
        raise acp.RequestError.invalid_params({"sessionId": "must be text"})
    if session_id not in store.sessions:
        raise acp.RequestError.resource_not_found(session_id)
    return session_id


class ChatAgent:
    def __init__(self, connection):
        self.connection = connection

    async def initialize(self, protocol_version, **_):
        about = schema.Implementation(name="chat", version="1.0.0")
        return acp.InitializeResponse(protocol_version=1, agent_info=about)

    async def new_session(self, cwd, **_):
        return acp.NewSessionResponse(session_id=store.create(store.NewSession(cwd=cwd)).id)

    async def list_sessions(self, cwd=None, **_):
        return schema.ListSessionsResponse(sessions=list(map(session_info, store.in_folder(cwd))))

    async def prompt(self, session_id, prompt, **_):
        text = "".join(block.text for block in prompt if block.type == "text")
        for piece in store.reply(existing(session_id), store.Message(text=text)):
            chunk = schema.AgentMessageChunk(content=schema.TextContentBlock(text=piece))
            await self.connection.session_update(session_id=session_id, update=chunk)
        return acp.PromptResponse(stop_reason="end_turn")

    async def delete_session(self, session_id, **_):
        store.delete(existing(session_id))
        return schema.DeleteSessionResponse()

    async def ext_method(self, method, params):
        if method == "session/rename":
            title = store.Title.model_validate(params)
            session = store.rename(existing(params.get("sessionId")), title)
            return {"title": session.title, "updatedAt": session.updated_at}
        if method == "session/remind":
            reminder = store.Reminder.model_validate(params)
            return {"remindAt": store.remind(existing(params.get("sessionId")), reminder)}
        raise acp.RequestError.method_not_found(method)
