//! An example of RFC 8785, to replace with a call of your own code.

use crate::Refusal;
use serde_json::Value;

/// serde_json itself refuses a lone surrogate, and a number that overflows.
pub fn canonicalize(args: &[Value]) -> Result<Value, Refusal> {
    let text = args[0].as_str().expect("the argument is JSON text");
    Ok(canonical(&serde_json::from_str(text)?).into())
}

fn canonical(value: &Value) -> String {
    match value {
        Value::Number(number) => as_javascript(number.as_f64().expect("a finite number")),
        Value::Array(items) => {
            let items: Vec<_> = items.iter().map(canonical).collect();
            format!("[{}]", items.join(","))
        }
        Value::Object(members) => {
            let mut keys: Vec<_> = members.keys().collect();
            keys.sort_by(|a, b| a.encode_utf16().cmp(b.encode_utf16()));
            let member =
                |key: &String| format!("{}:{}", Value::from(key.clone()), canonical(&members[key]));
            let members: Vec<_> = keys.into_iter().map(member).collect();
            format!("{{{}}}", members.join(","))
        }
        other => other.to_string(),
    }
}

fn as_javascript(number: f64) -> String {
    // Of two shortest spellings that are equally near, JavaScript takes the even one. Rust does so
    // only when it is told how many digits to write.
    let shortest = format!("{:e}", number.abs());
    let decimals = shortest.find('e').expect("an exponent").saturating_sub(2);
    let even = format!("{:.decimals$e}", number.abs());
    let text = if even.parse() == Ok(number.abs()) {
        even
    } else {
        shortest
    };

    let (mantissa, exponent) = text.split_once('e').expect("an exponent");
    let exponent: i32 = exponent.parse().expect("a whole number");
    let digits = mantissa.replace('.', "");
    let places = exponent.unsigned_abs() as usize;
    let sign = if number < 0.0 { "-" } else { "" };
    match exponent {
        0..=20 if digits.len() <= places + 1 => format!("{sign}{digits:0<0$}", places + 1),
        0..=20 => format!("{sign}{}.{}", &digits[..=places], &digits[places + 1..]),
        -6..=-1 => format!("{sign}0.{}{digits}", "0".repeat(places - 1)),
        _ => format!("{sign}{mantissa}e{exponent:+}"),
    }
}
