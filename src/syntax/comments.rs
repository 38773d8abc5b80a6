//! Finds the comments in YAML. The tree does not store them, so they are searched for on demand.

use super::tree::Shape;
use super::{Document, Node, Syntax, markdown};
use crate::text::{Span, lines};

/// Each comment of a YAML file or of front matter, in order, from its `#` to its last visible character.
pub fn find(document: &Document) -> Vec<Span> {
    let yaml = match document.syntax {
        Syntax::Yaml => Some(document.body_start()..document.text.len()),
        Syntax::FrontMatter => markdown::front_matter(document),
        _ => None,
    };
    let Some(yaml) = yaml.filter(|_| document.readable) else { return Vec::new() };
    let text = document.text();
    let without_header = |scalar: Node| match scalar.shape() {
        // A comment may follow the `|` or `>` on its line.
        Shape::Block => lines::end(text, scalar.span().start())..scalar.span().end(),
        _ => scalar.span().range(),
    };
    let mut scalars = document.scalars().map(without_header).peekable();
    let mut comments: Vec<Span> = Vec::new();
    let hashes = memchr::memchr_iter(b'#', &text.as_bytes()[yaml.clone()]).map(|at| yaml.start + at);
    for at in hashes.filter(|&at| at == yaml.start || text[..at].ends_with([' ', '\t', '\r', '\n'])) {
        while scalars.next_if(|scalar| scalar.end <= at).is_some() {}
        let is_in_scalar = scalars.peek().is_some_and(|scalar| scalar.start <= at);
        let is_in_comment = comments.last().is_some_and(|comment| at < comment.end());
        if !is_in_scalar && !is_in_comment {
            comments.push((at..at + text[at..lines::end(text, at)].trim_end().len()).into());
        }
    }
    comments
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::Origin;

    const SAMPLE: &str = "# one # still one\na: &x {k: 'no # 1'} # two\nb: [c#d, # three\n  e]\n\
        f: | # four\n  # no 2\n# five\ng: # six\nh:\n  <<: *x\n  i: \"no\n    # 3\" # seven\n";

    fn read(text: &str, syntax: Syntax) -> Document {
        Document::read(0, text.into(), syntax, &|_| false).0
    }

    #[test]
    fn comments_are_found_wherever_yaml_allows_them() {
        let front_matter = format!("---\n{SAMPLE}---\n# A heading\n").replace('\n', "\r\n");
        for document in [read(SAMPLE, Syntax::Yaml), read(&front_matter, Syntax::FrontMatter)] {
            let found: Vec<_> = document.comments().iter().map(|span| &document.text()[span.range()]).collect();
            assert_eq!(found, ["# one # still one", "# two", "# three", "# four", "# five", "# six", "# seven"]);
        }
    }

    #[test]
    fn a_node_knows_whether_its_text_is_shared() {
        let document = read(SAMPLE, Syntax::Yaml);
        let origin = |path| document.root().unwrap().at(path).unwrap().origin();
        assert_eq!(["a.k", "h.k", "h.i"].map(origin), [Origin::Aliased, Origin::ViaAlias, Origin::Own]);
    }
}
