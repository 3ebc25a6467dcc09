"""A Wireproof driver for the ACPRouter of the PyPI package beeos-device-agent."""

import asyncio
import json
import sys
from importlib import import_module, metadata, util
from typing import Any

OP = "beeos.handleMessage"


def new_router() -> Any:
    """A router with no device and no stored sessions."""
    if "device_agent" not in sys.modules:
        # The package's __init__ imports the whole agent and its large dependencies. The router
        # needs none of them, so the package is registered without running that file.
        spec = util.find_spec("device_agent") or sys.exit("beeos-device-agent is not installed")
        sys.modules["device_agent"] = util.module_from_spec(spec)
    return import_module("device_agent.acp.router").ACPRouter(
        import_module("device_agent.acp.device_handler").DeviceHandler(None),
        import_module("device_agent.acp.session_handler").SessionHandler(),
    )


async def answer(method: str, params: list[Any]) -> dict[str, Any]:
    router = new_router()
    if method == "driver.hello":
        name = "beeos-device-agent"
        hello = {"driverProtocol": 1, "name": name, "version": metadata.version(name), "ops": [OP]}
        return {"result": hello}
    if method != OP:
        return {"error": {"code": -32601, "message": "no such op"}}
    try:
        return {"result": await router.handle_message(*params)}
    except Exception as crash:
        return {"error": {"code": -32603, "message": f"{type(crash).__name__}: {crash}"}}


async def serve() -> None:
    for line in sys.stdin.buffer:
        request = json.loads(line)
        reply = await answer(request["method"], request["params"])
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)


if __name__ == "__main__":
    asyncio.run(serve())
