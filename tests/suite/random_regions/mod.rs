//! Seeded random regions through every pass and both back ends. A failure names its region, as in `tangled_17`:
//! `SEEDS=17..18` runs it alone, and `RANDOM_REGIONS=folder` keeps its text there.

mod agreement;
mod draft;
mod generate;
mod mutate;
mod native;
mod properties;
mod replay;

use scop_expand::scop::Scop;
use scop_expand::{expand, frontend, schedule};

use generate::Family;

/// A region, as text and parsed.
pub struct Case {
    pub text: String,
    pub scop: Scop,
}

impl Case {
    pub fn parse(text: String) -> Case {
        let scop = frontend::ron::parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}")).scop;
        Case { text, scop }
    }

    fn random(family: Family, seed: u64) -> Case {
        let text = generate::region(family, seed);
        if let Some(folder) = std::env::var_os("RANDOM_REGIONS") {
            let file = std::path::Path::new(&folder).join(generate::name(family, seed) + ".ron");
            std::fs::write(file, &text).unwrap();
        }
        Case::parse(text)
    }

    /// What the command makes of the region, with or without `-O`.
    pub fn result(&self, optimize: bool) -> Scop {
        let expansion = expand::expand(&self.scop, &expand::Options::default()).unwrap();
        if !optimize {
            return expansion.scop;
        }
        schedule::optimize(&expansion, &schedule::Options::default()).scop
    }
}

/// One region for each of `crate::support::seeds(quick)`, from the families in turn.
fn cases(families: &[Family], quick: u64) -> impl Iterator<Item = Case> {
    crate::support::seeds(quick).map(|seed| Case::random(families[seed as usize % families.len()], seed))
}
