//! Writes new ids at the places that an index names.

use super::{Edit, Intent};
use crate::syntax::{Document, Node, Shape, Syntax};
use crate::text::{Data, Place, Splice, words};

impl Edit {
    /// Writes each id at its place in `document`. In YAML, a place must be the first number of a scalar, as in `4` or
    /// `Task 4: Export`.
    pub fn replace_ids(document: &Document, ids: &[(Place, String)]) -> Option<Edit> {
        Edit::replace_each_id(document, ids).into_iter().collect()
    }

    /// As [`Edit::replace_ids`], with an edit of its own for each id.
    pub fn replace_each_id(document: &Document, ids: &[(Place, String)]) -> Vec<Option<Edit>> {
        let splices = ids.iter().map(|(place, id)| Splice::new(place.span.range(), id));
        if document.syntax() == Syntax::Markdown {
            return splices.map(|splice| Some(Edit::respelling(vec![splice]))).collect();
        }
        let mut scalars: Vec<Node> = document.scalars().collect();
        scalars.sort_by_key(|scalar| scalar.span());
        splices.map(|splice| replace_number(&scalars, splice)).collect()
    }

    /// An edit that changes words within lines of Markdown.
    pub fn respelling(splices: Vec<Splice>) -> Edit {
        Edit { respellings: splices.clone(), ..Edit::reformatting(splices) }
    }
}

/// `scalars` are sorted by their position.
fn replace_number(scalars: &[Node], splice: Splice) -> Option<Edit> {
    let position = scalars.partition_point(|scalar| scalar.span().start() <= splice.range.start);
    let scalar = *scalars.get(position.checked_sub(1)?)?;
    Some(Edit::intending(scalar, Intent::Becomes(with_number(scalar, &splice.text)?), vec![splice]))
}

/// The value of a scalar once its first number has been replaced.
fn with_number(scalar: Node, number: &str) -> Option<Data> {
    let text = scalar.text()?;
    let (before, rest) = text.split_at(text.find(|c: char| c.is_ascii_digit())?);
    let renumbered = [before, number, words::split_digits(rest).1].concat();
    Some(if scalar.shape() == Shape::Plain { Data::unquoted(&renumbered) } else { Data::Text(renumbered) })
}
