//! The facts that the proof starts from, and that the guard of generated code tests.

use indexmap::{IndexMap, IndexSet};

use crate::arith::Type;
use crate::isl::{self, Dim, Set};
use crate::scop::{Entry, Expr, Extent, Region, Scop, Source};

/// In words, what must hold at run time for `result` to stand in for the region. Where one fails, the original runs.
pub fn premises(region: &Region, result: &Scop) -> isl::Result<Vec<String>> {
    let mut facts = IndexSet::<String>::from_iter(sizes(result)?);
    facts.extend(disjointness(region));
    // The names of the scans over the data, whose results later entries require.
    let mut scans = IndexSet::new();
    for entry in &region.embedding.entry {
        facts.insert(match entry {
            Entry::Define { name, ty: Type::Bool, source: Source::Procedure(_) } => {
                scans.insert(name);
                "no check on data leaves the loop".into()
            }
            Entry::Define { name, source: Source::Procedure(_), .. } => {
                format!("subscripts from data lie between 0 and `{name}`")
            }
            Entry::Require(Expr::Input(name, _)) if scans.contains(name) => continue,
            Entry::Require(_) => "strides and extents fit the shapes of the arrays".into(),
            Entry::Define { .. } => continue,
        });
    }
    Ok(facts.into_iter().collect())
}

/// The ranges of memory that must not overlap, in words. Each pair is listed under the side that has more pairs.
fn disjointness(region: &Region) -> Vec<String> {
    let name = |extent: &Extent| match extent {
        Extent::Array(array) => format!("`{}`", region.scop[*array].name),
        Extent::Bytes(..) => "what is loaded on entry".into(),
    };
    let mut pairs_of = IndexMap::<String, usize>::new();
    for extent in region.embedding.disjoint.iter().flat_map(|(one, other)| [one, other]) {
        *pairs_of.entry(name(extent)).or_default() += 1;
    }
    let (mut facts, mut apart) = (Vec::new(), IndexMap::<String, IndexSet<String>>::new());
    for (one, other) in &region.embedding.disjoint {
        if matches!((one, other), (Extent::Array(a), Extent::Array(b)) if a == b) {
            facts.push(format!("the rows of {} are apart", name(one)));
        } else {
            let (one, other) = if pairs_of[&name(other)] > pairs_of[&name(one)] { (other, one) } else { (one, other) };
            apart.entry(name(one)).or_default().insert(name(other));
        }
    }
    for (one, others) in apart {
        facts.push(format!("{one} is apart from {}", Vec::from_iter(others).join(", ")));
    }
    facts
}

/// The context, without what the types of the parameters imply.
fn sizes(scop: &Scop) -> isl::Result<Option<String>> {
    let mut typed = Set::universe(&scop.parameter_space());
    for (position, parameter) in scop.parameters.iter().enumerate() {
        let (least, greatest) = parameter.ty.range();
        typed = typed.lower_bound(Dim::Param, position, least).upper_bound(Dim::Param, position, greatest);
    }
    let text = isl::attempt(super::Options::default().budget, || scop.context.gist(&typed).text())?;
    let constraints = text.split_once(':').map_or("", |(_, rest)| rest.trim_end_matches('}').trim());
    Ok((!constraints.is_empty()).then(|| constraints.to_owned()))
}
