"""One handler for each method. A handler refuses before it changes anything."""

from wireproof_reference.beeos_server.handlers import agents, cron, mcp, sessions, skills

HANDLERS = {
    method: handler
    for module in (agents, skills, cron, mcp, sessions)
    for method, handler in module.HANDLERS.items()
}
