//! Sizes as formulas in the parameters, which both C programmers and isl can read.

use indexmap::IndexMap;

use crate::isl::{Aff, Linear, PwAff, Result};
use crate::scop::ScopArrayInfo;

/// An extent; `*` if it is not known. One with several cases is given as the greatest of them.
pub fn size(size: &Option<PwAff>) -> Result<String> {
    let Some(size) = size else { return Ok("*".into()) };
    let cases = size.pieces()?.iter().map(|(_, case)| affine(case)).collect::<Result<Vec<_>>>()?;
    Ok(match &cases[..] {
        [] => "0".into(),
        [only] => only.clone(),
        _ => format!("max({})", cases.join(", ")),
    })
}

/// A function as a sum with its positive terms first. One that divides keeps isl's own notation.
fn affine(function: &Aff) -> Result<String> {
    let Some(Linear { constant, mut terms }) = function.linear()? else {
        let text = function.text()?;
        return Ok(text[text.find("[(").map_or(0, |at| at + 2)..text.rfind(")]").unwrap_or(text.len())].to_owned());
    };
    terms.push((String::new(), constant));
    terms.retain(|(_, factor)| *factor != 0);
    terms.sort_by_key(|(_, factor)| *factor < 0);
    let term = |(name, factor): &(String, i64)| {
        let sign = if *factor < 0 { "-" } else { "+" };
        match factor.abs() {
            factor if name.is_empty() => format!(" {sign} {factor}"),
            1 => format!(" {sign} {name}"),
            factor => format!(" {sign} {factor} * {name}"),
        }
    };
    let text: String = terms.iter().map(term).collect();
    Ok(match text.split_at_checked(3) {
        Some((" + ", rest)) => rest.to_owned(),
        Some((_, rest)) => format!("-{rest}"),
        None => "0".into(),
    })
}

/// The bytes of some arrays together, such as `8 * N * (M + 1) + 64`.
pub fn bytes<'a>(arrays: impl IntoIterator<Item = &'a ScopArrayInfo>) -> Result<String> {
    let mut terms = IndexMap::<Vec<String>, u128>::new();
    for array in arrays {
        let (mut number, mut factors) = (u128::from(array.element.bytes()), Vec::new());
        for extent in &array.sizes {
            let text = size(extent)?;
            match text.parse::<u128>() {
                Ok(extent) => number = number.saturating_mul(extent),
                _ if text == "*" => factors.push("?".into()),
                _ if text.contains(' ') && !text.starts_with("max(") => factors.push(format!("({text})")),
                _ => factors.push(text),
            }
        }
        let total = terms.entry(factors).or_default();
        *total = total.saturating_add(number);
    }
    terms.sort_by(|a, _, b, _| b.len().cmp(&a.len()));
    let term = |(factors, number): (Vec<String>, u128)| {
        std::iter::once(number.to_string()).chain(factors).collect::<Vec<_>>().join(" * ")
    };
    Ok(if terms.is_empty() { "0".into() } else { terms.into_iter().map(term).collect::<Vec<_>>().join(" + ") })
}
