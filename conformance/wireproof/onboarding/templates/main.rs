//! A Wireproof driver: JSON-RPC 2.0 on stdin and stdout, one line a message.
//! This file needs no editing. Your ops go in ops.rs, and your logs to stderr.

mod ops;

use serde_json::{json, Value};
use std::io::{self, BufRead};
use std::panic::catch_unwind;

/// Says that the input is not valid. A panic counts as a fault.
pub struct Refusal {
    pub message: String,
    /// The contract's reason code, if it names one.
    pub code: Option<String>,
}

/// So `?` turns any error into a refusal.
impl<E: std::fmt::Display> From<E> for Refusal {
    fn from(error: E) -> Self {
        Refusal {
            message: error.to_string(),
            code: None,
        }
    }
}

pub type Op = fn(&[Value]) -> Result<Value, Refusal>;

const REFUSED: i32 = 1;
const UNKNOWN_OP: i32 = -32601;
const INTERNAL_FAILURE: i32 = -32603;

fn hello() -> Value {
    let names: Vec<_> = ops::OPS.iter().map(|(name, _)| name).collect();
    // A String cannot hold half of a UTF-16 pair, so cases that have one are left out.
    json!({"driverProtocol": 1, "name": ops::DRIVER_NAME, "ops": names, "loneSurrogates": false})
}

/// The reply's `result`, or its `error`.
fn answer(method: &str, args: &[Value]) -> Result<Value, Value> {
    if method == "driver.hello" {
        return Ok(hello());
    }
    let (_, op) = ops::OPS
        .iter()
        .find(|(name, _)| *name == method)
        .ok_or_else(|| json!({"code": UNKNOWN_OP, "message": "no such op"}))?;
    match catch_unwind(|| op(args)) {
        Ok(Ok(result)) => Ok(result),
        Ok(Err(Refusal { message, code })) => {
            Err(json!({"code": REFUSED, "message": message, "data": {"code": code}}))
        }
        Err(_) => Err(json!({"code": INTERNAL_FAILURE, "message": "the op panicked"})),
    }
}

fn main() -> io::Result<()> {
    for line in io::stdin().lock().lines() {
        let request: Value = serde_json::from_str(&line?)?;
        let method = request["method"].as_str().unwrap_or_default();
        let args = request["params"].as_array().map_or(&[][..], Vec::as_slice);
        let reply = match answer(method, args) {
            Ok(result) => json!({"jsonrpc": "2.0", "id": request["id"], "result": result}),
            Err(error) => json!({"jsonrpc": "2.0", "id": request["id"], "error": error}),
        };
        println!("{reply}");
    }
    Ok(())
}
