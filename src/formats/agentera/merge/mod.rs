//! The merge of two branches' plans or logs, as a series of edits.
//!
//! All three versions first get the merged numbers, so that an entry reads the same in each unless it was changed.
//! Their changes to fields then go into our version, then their entries, and last their comments.

mod entries;
mod threads;

use std::collections::{HashMap, HashSet};

use entries::{List, entries};
use threads::{MatchedEntry, Position};

use super::plan::Plan;
use super::{PLAN, PROGRESS};
use crate::edit::merge::{Counterparts, ThreeWay, fields};
use crate::edit::{Edit, ListItem};
use crate::formats::File;
use crate::model::Rule;
use crate::model::graph::resolve::number_in;
use crate::syntax::Node;
use crate::text::lines;
use crate::text::words::quoted;

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Base,
    Ours,
    Theirs,
}

/// Why the merge cannot be sure.
pub struct Conflict(pub String);

/// A file has no base if both sides created it.
#[derive(Clone, Copy)]
pub struct Files<'a> {
    pub base: Option<&'a File<'a>>,
    pub ours: &'a File<'a>,
    pub theirs: &'a File<'a>,
}

/// Which entries of the three versions are the same. It holds for them as long as their lists keep their items.
pub struct Merge {
    threads: Vec<MatchedEntry>,
    lists: &'static [List],
}

/// For each list, the merged entries in their order, as indices of threads.
pub struct Arrangement(Vec<(List, Vec<usize>)>);

/// The items of a file's lists, for lookup by position.
struct Items<'a>(Vec<(List, Vec<Node<'a>>)>);

impl<'a> Items<'a> {
    fn of(file: Option<&'a File>) -> Self {
        let items = |list: List| file?.record()?.get(list.key()).map(|items| items.items().collect());
        Items(file.map_or(&[][..], List::all_of).iter().map(|&list| (list, items(list).unwrap_or_default())).collect())
    }

    fn at(&self, position: Option<Position>) -> Option<Node<'a>> {
        let Position { list, index, .. } = position?;
        self.0.iter().find(|(other, _)| *other == list)?.1.get(index).copied()
    }
}

impl Merge {
    /// `default` is the file as the default branch has it.
    pub fn new(Files { base, ours, theirs }: Files, default: Option<&File>) -> Result<Merge, Conflict> {
        let lists = List::all_of(ours);
        for file in [ours, theirs] {
            let is_broken = |list: &List| {
                file.record().is_none_or(|root| root.get(list.key()).is_some_and(|it| !it.is_list() && !it.is_empty()))
            };
            if let Some(list) = lists.iter().find(|list| is_broken(list)) {
                return Err(Conflict(format!("`{}` is no list on one side", list.key())));
            }
            if base.is_some_and(|base| is_another_plan(base, file)) {
                return Err(Conflict("one side has put another plan in its place".into()));
            }
        }
        let [base, ours, theirs, default] =
            [base, Some(ours), Some(theirs), default].map(|file| file.map(entries).unwrap_or_default());
        Ok(Merge { threads: threads::threads([&base, &ours, &theirs], &default), lists })
    }

    /// Gives one version's entries their merged numbers, and makes what refers to them follow.
    pub fn renumbering(&self, side: Side, file: &File) -> Option<Edit> {
        let moves = self.threads.iter().filter_map(|thread| Some((thread.on(side)?.number?, thread.number?)));
        let moves: HashMap<i64, i64> = moves.filter(|(old, new)| old != new).collect();
        let entries = entries(file);
        let own = entries.iter().flat_map(|entry| entry.numbered_in.iter().map(|&node| (entry.number, node)));
        let mut mentions: Vec<_> = own.collect();
        if let Some(plan) = file.record().filter(|_| file.is(&PLAN)).map(Plan::new) {
            let references = plan.tasks.iter().flat_map(|task| REFERENCES.map(|key| task.record.texts(key))).flatten();
            mentions.extend(references.map(|(text, node)| (number_in(&text), node)));
        }
        let moved = mentions.into_iter().filter_map(|(number, node)| Some((node, *moves.get(&number?)?)));
        moved.map(|(node, number)| Edit::renumber(node, number)).collect()
    }

    /// Their changes to the fields of the file, and of the entries that both sides have.
    pub fn changed_fields(&self, files: Files) -> Result<Edit, Conflict> {
        let changed_twice =
            |name: String| move |key: String| Conflict(format!("both sides changed {} of {name}", quoted(&key)));
        let (Some(ours), Some(theirs)) = (files.ours.document.root(), files.theirs.document.root()) else {
            return Ok(Edit::default());
        };
        let roots = ThreeWay { base: files.base.and_then(|base| base.document.root()), ours, theirs };
        let mut edits = vec![fields(roots, &self.list_keys()).map_err(changed_twice("the file".into()))?];
        let items = files.items();
        for thread in &self.threads {
            let list = thread.on(Side::Ours).map(|at| at.list);
            let node = |side: Side| items[side as usize].at(thread.on(side).filter(|at| Some(at.list) == list));
            let (Some(ours), Some(theirs)) = (node(Side::Ours), node(Side::Theirs)) else { continue };
            let base = node(Side::Base);
            // Two rows for one newly compacted cycle say the same in other words.
            if ours.is_map() && theirs.is_map() && (list != Some(List::Archive) || base.is_some()) {
                edits.push(fields(ThreeWay { base, ours, theirs }, &[]).map_err(changed_twice(name(thread)))?);
            } else if base.is_some_and(|base| [ours, theirs].iter().all(|side| side.data() != base.data()))
                && ours.data() != theirs.data()
            {
                return Err(Conflict(format!("both sides changed {}", name(thread))));
            }
        }
        Ok(edits.into_iter().collect())
    }

    /// Which entries stay, and the edits that make our lists so. `files` are as [`Merge::changed_fields`] got them,
    /// and `ours` is our version after those edits.
    pub fn changed_lists(&self, files: Files, ours: &File) -> Result<(Arrangement, Option<Edit>), Conflict> {
        let items = files.items();
        let mut kept = Vec::new();
        for (index, thread) in self.threads.iter().enumerate() {
            let side = survivor(thread, &items)?;
            kept.extend(side.and_then(|side| Some((index, side, thread.on(side)?))));
        }
        let (mut arrangement, mut edits) = (Vec::new(), Vec::new());
        for &list in self.lists {
            let mut members: Vec<_> = kept.iter().filter(|(.., at)| at.list == list).collect();
            // An entry without a number stays behind the one before it.
            members.sort_by_key(|(_, side, at)| (*side as usize, at.index));
            let mut previous = if list == List::Tasks { i64::MIN } else { i64::MAX };
            let mut ranked = Vec::from_iter(members.into_iter().map(|member| {
                previous = self.threads[member.0].number.unwrap_or(previous);
                (if list == List::Tasks { i128::from(previous) } else { -i128::from(previous) }, member)
            }));
            ranked.sort_by_key(|(rank, _)| *rank);
            let item = |&(_, &(_, side, at)): &(_, &(usize, Side, Position))| match side {
                Side::Ours => Some(ListItem::Kept(at.index)),
                _ => Some(ListItem::New(items[side as usize].at(Some(at))?.data())),
            };
            let revised: Option<Vec<ListItem>> = ranked.iter().map(item).collect();
            edits.push(revised.and_then(|revised| Edit::revise(ours.document.root()?, list.key(), revised)));
            arrangement.push((list, ranked.iter().map(|(_, member)| member.0).collect()));
        }
        Ok((Arrangement(arrangement), edits.into_iter().collect()))
    }

    /// What has become of their version in the merged one.
    pub fn counterparts<'a>(&self, files: Files<'a>, arrangement: &Arrangement, merged: &'a File) -> Counterparts<'a> {
        let mut counterparts = Counterparts::new(&files.theirs.document, &merged.document);
        if let (Some(theirs), Some(root)) = (files.theirs.document.root(), merged.document.root()) {
            counterparts.pair(files.ours.document.root(), theirs, root, &self.list_keys());
        }
        let ([_, ours, theirs], Items(merged)) = (files.items(), Items::of(Some(merged)));
        for ((list, threads), (_, nodes)) in arrangement.0.iter().zip(merged) {
            for (thread, node) in threads.iter().map(|&index| &self.threads[index]).zip(nodes) {
                let in_list = |side| thread.on(side).filter(|at| at.list == *list);
                if let Some(theirs) = theirs.at(in_list(Side::Theirs)) {
                    counterparts.pair(ours.at(in_list(Side::Ours)), theirs, node, &[]);
                }
            }
        }
        counterparts
    }

    fn list_keys(&self) -> Vec<&'static str> {
        self.lists.iter().map(|list| list.key()).collect()
    }
}

/// The keys of a task that name other tasks.
const REFERENCES: [&str; 2] = ["depends_on", "superseded_by"];

impl<'a> Files<'a> {
    /// By [`Side`].
    fn items(self) -> [Items<'a>; 3] {
        [self.base, Some(self.ours), Some(self.theirs)].map(Items::of)
    }
}

/// The help for a fault that git's own merge of a plan or log leaves. Deleting either side would lose its work.
pub fn advice(file: &File, rule: Rule) -> Option<&'static str> {
    match rule {
        _ if !file.is(&PLAN) && !file.is(&PROGRESS) => None,
        Rule::MergeConflict => Some("run `agentera merge`, which keeps the work of both sides"),
        Rule::DuplicateKey => Some(
            "after a git conflict, run `agentera merge`; otherwise join the two, or part two entries that ran together",
        ),
        Rule::DuplicateId if file.is(&PLAN) => Some(
            "after a git conflict, run `agentera merge`; otherwise renumber the tasks, and update `depends_on` to match",
        ),
        Rule::DuplicateId => {
            Some("after a git conflict, run `agentera merge`; otherwise give the later one a number that is still free")
        }
        _ => None,
    }
}

/// A plan with a new title and mostly new tasks is another one, whose tasks only share their numbers with the old.
fn is_another_plan(base: &File, side: &File) -> bool {
    let plans = base.record().zip(side.record()).filter(|_| base.is(&PLAN));
    plans.map(|(old, new)| (Plan::new(old), Plan::new(new))).is_some_and(|(old, new)| {
        let names: HashSet<_> = new.tasks.iter().map(|task| &task.name).collect();
        old.title() != new.title()
            && 2 * old.tasks.iter().filter(|task| names.contains(&task.name)).count() < old.tasks.len()
    })
}

fn name(thread: &MatchedEntry) -> String {
    let at = thread.on(Side::Ours).or(thread.on(Side::Theirs));
    let noun = if at.is_some_and(|at| at.list == List::Tasks) { "task" } else { "cycle" };
    at.and_then(|at| at.number).map_or_else(|| format!("a {noun}"), |number| format!("{noun} {number}"))
}

/// The side whose version of an entry the merged list gets. None if the entry goes.
fn survivor(thread: &MatchedEntry, items: &[Items; 3]) -> Result<Option<Side>, Conflict> {
    let list = |side| thread.on(side).map(|at| at.list);
    // What follows the `#` marks on its lines stands for its comments.
    let written = |side: Side| {
        let node = items[side as usize].at(thread.on(side))?;
        let text = node.document().text();
        let own_lines = text[node.span().start()..lines::end(text, node.span().end())].lines();
        Some((node.data(), Vec::from_iter(own_lines.filter_map(|line| Some(line.split_once(" #")?.1)))))
    };
    let is_compacted = |side| (list(Side::Base), list(side)) == (Some(List::Cycles), Some(List::Archive));
    let is_changed = |side| !is_compacted(side) && written(side) != written(Side::Base);
    let is_bare = |side: Side| items[side as usize].at(thread.on(side)).is_some_and(|node| !node.is_map());
    Ok(match (list(Side::Ours), list(Side::Theirs)) {
        (None, None) => None,
        (Some(ours), Some(theirs)) if ours == theirs => {
            // Fields were merged already, but a bare row has none.
            let takes_theirs = (is_bare(Side::Ours) || is_bare(Side::Theirs)) && list(Side::Base) == Some(ours);
            Some(if takes_theirs && is_changed(Side::Theirs) && !is_changed(Side::Ours) {
                Side::Theirs
            } else {
                Side::Ours
            })
        }
        (Some(ours), Some(_)) => {
            let [full, short] =
                if ours == List::Cycles { [Side::Ours, Side::Theirs] } else { [Side::Theirs, Side::Ours] };
            Some(if is_changed(full) { full } else { short })
        }
        (ours, _) => {
            let side = if ours.is_some() { Side::Ours } else { Side::Theirs };
            if thread.is_dropped() && is_changed(side) && list(side) == Some(List::Tasks) {
                return Err(Conflict(format!("one side removed {}, and the other changed it", name(thread))));
            }
            is_changed(side).then_some(side)
        }
    })
}
