//! Reads the plainest of isl's notation, as in `[n] -> { S[i] -> A[2i + 1] : 0 <= i < n }`, on which isl's parser
//! is slow. All else, and every error, is left to isl.

use std::iter::Peekable;

use logos::Logos;

use super::fourier_motzkin::{MAX_ROWS, Row, System};
use super::{Dim, Id, Map, Set, Space, shortcuts};

/// The most parameters and dimensions together.
const MAX_VARIABLES: usize = 40;

/// Whether isl's parser gives `name` a meaning of its own. It ignores the letter case of such words.
pub(crate) fn is_keyword(name: &str) -> bool {
    const KEYWORDS: &str =
        "and ceil ceild exists false floor floord implies infinity infty max min mod nan not or rat true";
    KEYWORDS.split(' ').any(|keyword| keyword.eq_ignore_ascii_case(name))
}

#[derive(Clone, Copy, Debug, PartialEq, Logos)]
#[logos(skip r"[ \t\n]+")]
enum Token<'a> {
    #[regex("[A-Za-z_][A-Za-z0-9_]*")]
    Word(&'a str),
    #[regex("[0-9]+", |lexer| lexer.slice().parse().ok())]
    Number(i64),
    #[regex(r"->|<=|>=|[-+*<>=:,\[\]{}]")]
    Sign(&'a str),
}

/// The constant, and a coefficient for each variable that there may be.
type Terms = [i64; 1 + MAX_VARIABLES];

struct Reader<'a> {
    tokens: Peekable<logos::Lexer<'a, Token<'a>>>,
    /// The parameters, then the dimensions; one that is given by an expression has no name.
    variables: Vec<Option<&'a str>>,
    /// Each is 0 if it is marked as an equality, and else at least 0.
    constraints: Vec<(Terms, bool)>,
}

/// The set that `text` describes; `None` leaves the text to isl.
pub(super) fn set(text: &str) -> Option<Set> {
    Reader::read(text, false)
}

/// The map that `text` describes; `None` leaves the text to isl.
pub(super) fn map(text: &str) -> Option<Map> {
    Reader::read(text, true).map(|pairs| pairs.unwrap())
}

impl<'a> Reader<'a> {
    /// A map is read as the set of its pairs.
    fn read(text: &'a str, is_map: bool) -> Option<Set> {
        shortcuts::enabled().then_some(())?;
        let mut reader =
            Reader { tokens: Token::lexer(text).peekable(), variables: Vec::new(), constraints: Vec::new() };
        if reader.peek() == Some(Token::Sign("[")) {
            reader.variables()?;
            reader.expect("->")?;
        }
        let parameters = Space::parameters(reader.variables.iter().copied().collect::<Option<Vec<_>>>()?);
        reader.expect("{")?;
        let mut space = match reader.peek() {
            Some(Token::Sign(":")) if !is_map => parameters.clone(),
            _ => reader.tuple(&parameters)?,
        };
        if is_map {
            reader.expect("->")?;
            space = space.to(&reader.tuple(&parameters)?).wrap();
        }
        if reader.accept(":") && reader.peek() != Some(Token::Sign("}")) {
            reader.comparisons()?;
            while reader.tokens.next_if_eq(&Ok(Token::Word("and"))).is_some() {
                reader.comparisons()?;
            }
        }
        reader.expect("}")?;
        let row = |&(terms, is_equality): &(Terms, bool)| Row {
            terms: terms[..=reader.variables.len()].to_vec(),
            is_equality,
        };
        let system = System(reader.constraints.iter().map(row).collect());
        (reader.tokens.next().is_none() && !system.clone().emptiness()?).then(|| system.to_set(&space))
    }

    fn peek(&mut self) -> Option<Token<'a>> {
        self.tokens.peek()?.ok()
    }

    /// Consumes the next token if it is `sign`, and says whether it was.
    fn accept(&mut self, sign: &'a str) -> bool {
        self.tokens.next_if_eq(&Ok(Token::Sign(sign))).is_some()
    }

    fn expect(&mut self, sign: &'a str) -> Option<()> {
        self.accept(sign).then_some(())
    }

    /// Consumes the next word, unless it is a keyword or names a variable already.
    fn new_name(&mut self) -> Option<&'a str> {
        let Token::Word(name) = self.peek()? else { return None };
        (!is_keyword(name) && !self.variables.contains(&Some(name))).then(|| self.tokens.next().map(|_| name))?
    }

    fn tuple(&mut self, parameters: &Space) -> Option<Space> {
        let (name, first) = (self.new_name(), self.variables.len());
        self.variables()?;
        let dims = self.variables.len() - first;
        let space =
            name.map_or_else(|| parameters.tuple(dims), |name| parameters.add_named_tuple(&Id::new(name), dims));
        let named =
            self.variables[first..].iter().enumerate().filter_map(|(position, name)| Some((position, (*name)?)));
        Some(named.fold(space, |space, (position, name)| space.with_dim_id(Dim::Out, position, &Id::new(name))))
    }

    /// A list in brackets of new names and of expressions.
    fn variables(&mut self) -> Option<()> {
        self.expect("[")?;
        let first = self.variables.len();
        while !self.accept("]") {
            (self.variables.len() < MAX_VARIABLES && (self.variables.len() == first || self.accept(",")))
                .then_some(())?;
            let name = self.new_name();
            if name.is_none() {
                let mut terms = self.sum()?;
                terms[1 + self.variables.len()] = -1;
                self.constraints.push((terms, true));
            }
            self.variables.push(name);
        }
        Some(())
    }

    fn sum(&mut self) -> Option<Terms> {
        let (mut terms, mut sign): (Terms, _) = ([0; _], if self.accept("-") { -1 } else { 1 });
        loop {
            let factor = match self.peek()? {
                Token::Number(number) => self.tokens.next().map(|_| number),
                _ => None,
            };
            let needs_variable = factor.is_none() || self.accept("*");
            let variable =
                self.peek().and_then(|next| self.variables.iter().position(|name| name.map(Token::Word) == Some(next)));
            let column = match variable {
                Some(position) => self.tokens.next().map(|_| 1 + position)?,
                None => (!needs_variable).then_some(0)?,
            };
            terms[column] = terms[column].checked_add(sign * factor.unwrap_or(1))?;
            sign = match () {
                () if self.accept("+") => 1,
                () if self.accept("-") => -1,
                () => return Some(terms),
            };
        }
    }

    /// A chain such as `0 <= i < n`.
    fn comparisons(&mut self) -> Option<()> {
        let (mut left, before) = (self.sum()?, self.constraints.len());
        while let Some(op) = ["<", "<=", "=", ">=", ">"].into_iter().find(|op| self.accept(op)) {
            let right = self.sum()?;
            let (mut gap, less) = if op.starts_with('>') { (left, right) } else { (right, left) };
            for (term, subtracted) in gap.iter_mut().zip(less) {
                *term = term.checked_sub(subtracted)?;
            }
            gap[0] = gap[0].checked_sub(i64::from(!op.ends_with('=')))?;
            (self.constraints.len() < MAX_ROWS).then(|| self.constraints.push((gap, op == "=")))?;
            left = right;
        }
        (self.constraints.len() > before).then_some(())
    }
}
