// The core: it knows no transport.
import { randomUUID } from "node:crypto";

export const notes = new Map();

export class Refusal extends Error {
  constructor(reason, message) {
    super(message);
    this.reason = reason;
  }
}

function insist(holds, message) {
  if (!holds) throw new Refusal("invalid", message);
}

const isPriority = (value) => Number.isInteger(value) && value >= 0 && value <= 5;

export const commands = new Map(
  Object.entries({
    "notes/add"({ text, priority = 3 }) {
      insist(typeof text === "string" && text !== "", "text must not be empty");
      insist(isPriority(priority), "priority runs from 0 to 5");
      const note = { noteId: randomUUID(), text, priority, createdAt: new Date().toISOString() };
      notes.set(note.noteId, note);
      return { note };
    },
    "notes/list"({ minPriority = 0 }) {
      insist(isPriority(minPriority), "minPriority runs from 0 to 5");
      return { notes: [...notes.values()].filter((note) => note.priority >= minPriority) };
    },
    "notes/remove"({ noteId }) {
      insist(typeof noteId === "string", "the note must be named");
      if (!notes.delete(noteId)) throw new Refusal("missing", "there is no such note");
      return { removed: true };
    },
  }),
);
