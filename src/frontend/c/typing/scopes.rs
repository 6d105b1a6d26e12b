//! What names stand for, now and at each earlier token.

use indexmap::IndexMap;

use crate::arith::Constant;
use crate::frontend::c::tree::ObjectId;
use crate::frontend::c::types::CType;

/// What comes before a tag in the name under which it is bound, so that it hides no identifier.
pub const TAG_PREFIX: &str = "tag ";

/// What a name stands for.
#[derive(Clone, Debug, PartialEq)]
pub enum Symbol {
    Object(ObjectId),
    /// A `typedef` or, under a name that starts with [`TAG_PREFIX`], a tag.
    Type(CType),
    Constant(Constant),
    /// A function that returns this.
    Function(CType),
    /// Something that is not modelled.
    Other,
}

#[derive(Debug, Default)]
pub struct Scopes {
    /// Each change in the meaning of each name, with the token where it takes effect.
    history: IndexMap<String, Vec<(usize, Option<Symbol>)>>,
    /// For each open scope inside the outermost, its names and what they hide.
    open: Vec<IndexMap<String, Option<Symbol>>>,
}

impl Scopes {
    pub fn is_outermost(&self) -> bool {
        self.open.is_empty()
    }

    pub fn enter(&mut self) {
        self.open.push(IndexMap::new());
    }

    pub fn leave(&mut self, token: usize) {
        for (name, hidden) in self.open.pop().unwrap_or_default() {
            self.history.entry(name).or_default().push((token, hidden));
        }
    }

    pub fn bind(&mut self, name: &str, symbol: Symbol, token: usize) {
        let hidden = self.get(name).cloned();
        if let Some(scope) = self.open.last_mut() {
            scope.entry(name.to_owned()).or_insert(hidden);
        }
        self.history.entry(name.to_owned()).or_default().push((token, Some(symbol)));
    }

    pub fn get(&self, name: &str) -> Option<&Symbol> {
        self.history.get(name)?.last()?.1.as_ref()
    }

    /// The object that `name` stands for, if it stands for one.
    pub fn object(&self, name: &str) -> Option<ObjectId> {
        if let Some(Symbol::Object(object)) = self.get(name) { Some(*object) } else { None }
    }

    /// What `name` stands for, if the innermost scope declares it.
    pub fn get_innermost(&self, name: &str) -> Option<&Symbol> {
        self.get(name).filter(|_| self.open.last().is_none_or(|scope| scope.contains_key(name)))
    }

    /// The names of the innermost scope, in the order of their declaration, from the `first` on.
    pub fn declared(&self, first: usize) -> impl ExactSizeIterator<Item = &String> {
        self.open.last().map_or(indexmap::map::Slice::new(), |scope| &scope[first..]).keys()
    }

    /// What `name` stood for at a token.
    pub fn get_at(&self, name: &str, token: usize) -> Option<&Symbol> {
        let changes = self.history.get(name)?;
        changes[..changes.partition_point(|change| change.0 <= token)].last()?.1.as_ref()
    }
}
