//! The verdict on one loop, in the words that every report uses.

use super::Outcome;
use super::relation::unbraced;
use crate::expand::{Freedom, LoopReport};
use crate::isl::Result;
use crate::scop::ArrayId;

/// Says whether the iterations of a loop can run at once, and why. `became` is what `-O` made of the loop, and `quote`
/// marks up text that comes from the input.
pub(super) fn verdict(
    outcome: &Outcome,
    report: &LoopReport,
    became: &str,
    quote: &dyn Fn(&str) -> String,
) -> Result<String> {
    let scop = &outcome.region.scop;
    let name = |array: &ArrayId| quote(&scop[*array].name);
    Ok(match &report.freedom {
        Freedom::Parallel => "parallel as written".into(),
        Freedom::Freed(arrays) => {
            let is_used = if outcome.is_optimized() { !became.is_empty() } else { outcome.changed };
            let names: Vec<_> = arrays.iter().map(name).collect();
            format!("{} from the reuse of {}", if is_used { "freed" } else { "could be freed" }, names.join(", "))
        }
        Freedom::Flow { array, dependence, statements, certain } => {
            let (shown, verb) = (dependence.text()?, if *certain { "flows" } else { "may flow" });
            let instances = unbraced(&shown).split([':', ';']).next().unwrap_or_default().trim();
            let lines = match statements.map(|statement| scop.statements[statement].line) {
                [Some(from), Some(to)] if outcome.region.lines.is_some() => format!(" from line {from} to line {to}:"),
                _ => String::new(),
            };
            let is_scratch = scop[*array].rank() > 0 && !scop[*array].live_out;
            let advice = match outcome.region.embedding.has_pragmas && is_scratch && !certain {
                true => format!(
                    "; if it never does, say so with {}",
                    quote(&format!("#pragma scop private({})", scop[*array].name))
                ),
                false => String::new(),
            };
            format!("serial: {} {verb}{lines} {}{advice}", name(array), quote(instances))
        }
        Freedom::Order(array) => format!("serial: the writes to {} must keep their order", name(array)),
        Freedom::Unknown => "not analysed within the budget".into(),
    })
}
