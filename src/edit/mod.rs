//! Builds edits of a document, applies them, and verifies that they changed only what they were meant to.

mod collection;
pub mod fixes;
mod ids;
pub mod merge;
mod render;
mod scalar;
mod text_check;
mod verify;

pub use render::new_file;
pub use verify::apply;

pub use crate::finding::{Applicability, Edit, Fix, ListItem};
use crate::finding::{Intent, NodeKey};
use crate::syntax::Node;
use crate::text::Splice;

fn key_of(node: Node) -> NodeKey {
    NodeKey { span: node.span(), is_list: node.is_list() }
}

impl Edit {
    /// An edit whose splices are meant to make one change to `node`.
    fn intending(node: Node, intent: Intent, splices: Vec<Splice>) -> Edit {
        Edit { intents: vec![(key_of(node), intent)], ..Edit::reformatting(splices) }
    }
}
