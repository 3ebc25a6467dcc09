// A Wireproof driver: JSON-RPC 2.0 on stdin and stdout, one line a message.
// This file needs no editing. Your ops go in ops.go.
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sort"
)

// An Op gets each argument as raw JSON. What it returns is sent as JSON.
type Op func(args []json.RawMessage) (any, error)

// A Refusal says that the input is not valid. Any other error, or a panic, counts as a fault.
type Refusal struct {
	Message string
	Code    string // the contract's reason code, if it names one
}

func (r Refusal) Error() string { return r.Message }

type object = map[string]any

const (
	refused      = 1
	unknownOp    = -32601
	internalFail = -32603
)

func failure(code int, message string) object {
	return object{"code": code, "message": message}
}

func hello() object {
	names := []string{}
	for name := range ops {
		names = append(names, name)
	}
	sort.Strings(names)
	// encoding/json replaces half of a UTF-16 pair, so cases that hold one are left out.
	return object{"driverProtocol": 1, "name": driverName, "ops": names, "loneSurrogates": false}
}

// answer gives the reply's member "result" or "error", and its value.
func answer(method string, args []json.RawMessage) (member string, value any) {
	defer func() {
		if cause := recover(); cause != nil {
			member, value = "error", failure(internalFail, fmt.Sprint("panic: ", cause))
		}
	}()
	if method == "driver.hello" {
		return "result", hello()
	}
	op, found := ops[method]
	if !found {
		return "error", failure(unknownOp, "no such op")
	}
	result, err := op(args)
	var refusal Refusal
	if errors.As(err, &refusal) {
		reply := failure(refused, refusal.Message)
		if refusal.Code != "" {
			reply["data"] = object{"code": refusal.Code}
		}
		return "error", reply
	}
	var encoded json.RawMessage
	if err == nil {
		encoded, err = json.Marshal(result)
	}
	if err != nil {
		return "error", failure(internalFail, err.Error())
	}
	return "result", encoded
}

func main() {
	requests, replies := json.NewDecoder(bufio.NewReader(os.Stdin)), json.NewEncoder(os.Stdout)
	// What your code prints must not land among the replies.
	os.Stdout = os.Stderr
	for requests.More() {
		var request struct {
			ID     json.RawMessage
			Method string
			Params []json.RawMessage
		}
		if err := requests.Decode(&request); err != nil {
			panic(err)
		}
		member, value := answer(request.Method, request.Params)
		if err := replies.Encode(object{"jsonrpc": "2.0", "id": request.ID, member: value}); err != nil {
			panic(err)
		}
	}
}
