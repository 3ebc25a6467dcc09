"""The least that can be done: read the cases, pipeline them, and compare the replies with ==."""

import json
import subprocess
import sys
import threading

with open(sys.argv[1], encoding="utf-8") as lines:
    cases = [json.loads(line) for line in lines]
driver = subprocess.Popen(sys.argv[2:], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def send() -> None:
    assert driver.stdin
    for number, case in enumerate(cases):
        request = {"jsonrpc": "2.0", "id": number, "method": case["op"], "params": case["args"]}
        driver.stdin.write(json.dumps(request) + "\n")
    driver.stdin.close()


threading.Thread(target=send).start()
assert driver.stdout
right = sum(r["result"] == cases[r["id"]]["value"] for r in map(json.loads, driver.stdout))
sys.exit(right != len(cases))
