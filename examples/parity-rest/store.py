"""Chat sessions, kept in memory. Both the REST routes and the ACP agent call these functions."""

import re
from datetime import UTC, datetime, timedelta
from uuid import uuid4

from pydantic import BaseModel, Field


class NoSuchSession(Exception):
    pass


class NewSession(BaseModel):
    cwd: str = Field(pattern="^/")


class Message(BaseModel):
    text: str


class Title(BaseModel):
    title: str = Field(min_length=1, max_length=500)


class Reminder(BaseModel):
    minutes: int = Field(ge=1, le=10_080)


class Session(BaseModel):
    id: str
    cwd: str
    title: str | None = None
    message_count: int = 0
    remind_at: str | None = None
    updated_at: str


sessions: dict[str, Session] = {}


def now(minutes=0):
    return (datetime.now(UTC) + timedelta(minutes=minutes)).isoformat(timespec="milliseconds")


def find(session_id):
    if session_id not in sessions:
        raise NoSuchSession(session_id)
    return sessions[session_id]


def create(new: NewSession):
    session = Session(id=str(uuid4()), cwd=new.cwd, updated_at=now())
    sessions[session.id] = session
    return session


def in_folder(cwd=None):
    return [session for session in sessions.values() if cwd in (None, session.cwd)]


def reply(session_id, message: Message):
    """The answer, in the pieces in which it is streamed."""
    session = find(session_id)
    session.message_count += 1
    session.updated_at = now()
    return ["You said: ", *re.findall(r"\S+\s*|\s+", message.text)]


def rename(session_id, title: Title):
    session = find(session_id)
    session.title, session.updated_at = title.title, now()
    return session


def remind(session_id, reminder: Reminder):
    session = find(session_id)
    session.remind_at = now(reminder.minutes)
    return session.remind_at


def delete(session_id):
    del sessions[find(session_id).id]
