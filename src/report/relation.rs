//! Relations as reports show them.

use crate::isl::{Dim, Id, Map, Result, Set};
use crate::scop::{Access, Scop, Statement};

/// `relation` without what the domain and `facts` imply, and with the statement's own iterators.
pub(super) fn simplified(statement: &Statement, facts: &Set, relation: &Map) -> Map {
    let gist = relation.gist_domain(&statement.domain.intersect_params(facts));
    let name = |position| statement.domain.dim_name(Dim::Out, position).map(|name| (position, Id::new(&name)));
    (0..gist.dim(Dim::In)).filter_map(name).fold(gist, |map, (position, id)| map.with_dim_id(Dim::In, position, &id))
}

/// The text between an isl object's braces.
pub(super) fn unbraced(text: &str) -> &str {
    text.split_once('{').map_or(text, |(_, rest)| rest.trim_end_matches('}')).trim()
}

/// The `[N] -> ` that isl objects of the region start with.
pub(super) fn prefix(scop: &Scop) -> String {
    let names: Vec<_> = scop.parameters.iter().map(|parameter| parameter.name.as_str()).collect();
    if names.is_empty() { String::new() } else { format!("[{}] -> ", names.join(", ")) }
}

/// The pieces of an access in order, each without braces.
pub(super) fn pieces(statement: &Statement, facts: &Set, access: &Access) -> Result<Vec<String>> {
    access
        .pieces
        .iter()
        .map(|piece| Ok(unbraced(&simplified(statement, facts, &piece.relation).text()?).to_owned()))
        .collect()
}

/// What a copy statement does: cell that it reads -> cell that it writes.
pub(super) fn copied(copy: &Statement) -> Map {
    let cells = |access: usize| copy.accesses[access].pieces[0].relation.intersect_domain(&copy.domain);
    cells(0).reverse().then(&cells(1)).coalesce()
}
