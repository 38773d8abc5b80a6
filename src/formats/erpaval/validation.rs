//! What came of a session's validation.

use crate::model::schema::Record;
use crate::syntax::Node;
use crate::text::Place;

pub enum Outcome {
    Passed,
    /// No layer failed, but one has findings for a person to judge.
    WithFindings,
    Failed(Place),
    /// Too few layers can be read.
    Unknown,
}

pub fn outcome(validation: Record) -> Outcome {
    let keys = validation.words("outcome_keys");
    let stated = |node| {
        let values = Node::entries(node).filter(|(key, _)| keys.include(key.text().unwrap_or_default()));
        values.map(|(_, value)| value).chain([node])
    };
    // A remark may follow the word, as in `FAIL (3 errors)`.
    let says = |node, list| {
        stated(node).find(|value| {
            let mut words = value.filled().unwrap_or_default().split(|c: char| !c.is_alphabetic());
            words.find(|word| !word.is_empty()).is_some_and(|word| validation.words(list).include(word))
        })
    };
    let all = validation.get("layers").into_iter();
    let layers: Vec<Node> = all.flat_map(|all| all.entries().map(|(_, layer)| layer).chain(all.items())).collect();
    if let Some(failure) = layers.iter().chain([&validation.node]).find_map(|&node| says(node, "failed")) {
        return Outcome::Failed(failure.place());
    }
    let [passed, with_findings] =
        ["passed", "with_findings"].map(|list| layers.iter().filter(|&&layer| says(layer, list).is_some()).count());
    match with_findings {
        _ if passed + with_findings < validation.limit("validation_layers").value => Outcome::Unknown,
        0 => Outcome::Passed,
        _ => Outcome::WithFindings,
    }
}

pub fn failure(validation: Record) -> Option<Place> {
    if let Outcome::Failed(place) = outcome(validation) { Some(place) } else { None }
}
