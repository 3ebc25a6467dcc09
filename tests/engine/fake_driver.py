"""A driver for the op `toy.echo`, which misbehaves in the way that its argument names."""

import json
import os
import subprocess
import sys
import time

MODE = sys.argv[1] if len(sys.argv) > 1 else ""
SLEEPER = "import time; print(flush=True); time.sleep(300)"


def write(line):
    sys.stdout.buffer.write(line if isinstance(line, bytes) else line.encode())
    sys.stdout.buffer.write(b"\n")
    sys.stdout.buffer.flush()


def reply(number, **members):
    write(json.dumps({"jsonrpc": "2.0", "id": number, **members}))


def raw(number, result):
    write(b'{"jsonrpc":"2.0","id":%d,"result":%s}' % (number, result))


def leave_children():
    for new_session in (False, True):
        command = [sys.executable, "-c", SLEEPER]
        child = subprocess.Popen(command, start_new_session=new_session, stdout=subprocess.PIPE)
        child.stdout.readline()
        with open("pids", "a") as pids:
            print(child.pid, file=pids)


def misbehave(number, value):
    match value:
        case "crash":
            print("boom", file=sys.stderr, flush=True)
            os._exit(3)
        case "hang":
            open("hanging", "w").close()
            time.sleep(300)
        case "wrong id":
            reply(number + 100_000, result=value)
        case "true as id":
            reply(True, result=value)
        case "endless line":
            while True:
                sys.stdout.buffer.write(b"x" * 2**20)
        case "endless strays":
            while True:
                write("chatter")
        case "bad utf-8":
            raw(number, b'"\xff"')
        case "nan":
            raw(number, b"NaN")
        case "repeated key":
            raw(number, b'{"a":1,"a":2}')
        case "deep":
            raw(number, b"[" * 100_000 + b"]" * 100_000)
        case "both":
            reply(number, result=value, error={"code": 1, "message": "no"})
        case "neither":
            reply(number)
        case "exception":
            reply(number, error={"code": -32603, "message": "TypeError: oops"})
        case "true as code":
            reply(number, error={"code": True, "message": "no"})
        case "refuse":
            reply(number, error={"code": 1, "message": "no", "data": {"code": "NOPE"}})
        case "noisy":
            write('loading...\n\n{"level":"info","id":7}')
            sys.stderr.write("x" * 2**22)
            reply(number, result=value)
        case _:
            reply(number, result=value)


if MODE == "dies":
    sys.exit("cannot find my library")
if MODE == "mute":
    time.sleep(300)
if MODE == "children":
    leave_children()
held = []
for line in sys.stdin.buffer:
    request = json.loads(line)
    number, value = request["id"], request["params"][0]
    if request["method"] == "driver.hello":
        ops = [] if MODE == "no-ops" else ["toy.echo", "jcs.canonicalize"]
        reply(number, result={"driverProtocol": 2 if MODE == "future" else 1, "ops": ops})
        if MODE == "deaf":
            time.sleep(300)
    elif MODE == "refuses":
        misbehave(number, "refuse")
    elif MODE == "flaky" and not os.path.exists("crashed"):
        open("crashed", "w").close()
        misbehave(number, "crash")
    elif MODE == "reversed":
        held.append((number, value))
        while value == "last" and held:
            misbehave(*held.pop())
    else:
        misbehave(number, value)
