//! Merges two branches' versions of a plan or a log, as a series of verified edits of our version.
//!
//! All three versions first get the merged numbers, so an entry is equal in each unless a side changed it. Our version
//! then takes four things from theirs, in this order: changed fields, entries, the formatting of values, and comments.

use std::collections::{HashMap, HashSet};

use super::numbering::{self, MatchedEntry, NumberedEntries, NumberedEntry};
use super::{PLAN, history};
use crate::edit::merge::{self, Counterparts, FieldMerge};
use crate::edit::{self, Edit, ListItem};
use crate::formats::merging::{MergeInput, MergeOutput, Renumbered, Unmergeable};
use crate::formats::{File, merge_proof};
use crate::model::graph::State;
use crate::model::index::Index;
use crate::model::schema::End;
use crate::syntax::{Document, Node, Syntax};
use crate::text::three_way::{Side, ThreeWay};
use crate::text::words::quoted;
use crate::text::{Data, Span, lines};

const ARCHIVE: &str = "archive";

pub fn merge(input: &MergeInput) -> Result<MergeOutput, Unmergeable> {
    let no_base = File { document: read(String::new()), ..*input.files.base };
    let files = ThreeWay { base: common_base(input.files)?.unwrap_or(&no_base), ..input.files };
    if !files.ours.is(&PLAN) {
        refuse_replaced_record(files)?;
    }
    let indexes = files.map(|file| file.index().unwrap_or_default());
    let originals = ThreeWay::from_fn(|side| NumberedEntries::of(files[side], &indexes[side]));
    let (lists, noun) = match &originals.ours.log {
        Some(log) => (vec![log.form.list.as_str(), ARCHIVE], log.form.entry.as_str()),
        None if files.ours.is(&PLAN) => (vec!["tasks"], "task"),
        None => (Vec::new(), "entry"),
    };
    for side in Side::BRANCHES {
        let root = root(files[side])?;
        if let Some(key) = lists.iter().find(|key| root.get(key).is_some_and(|it| !it.is_list() && !it.is_empty())) {
            return Err(Unmergeable(format!("{} is not a list on one side", quoted(key))));
        }
    }

    let entries = numbering::match_and_number(&originals, input);
    let renumbered = ThreeWay::try_from_fn(|side| renumber(files[side], &indexes[side], &entries, side))?;
    let mut merger = Merger {
        files: renumbered.map(|file| file),
        indexes: indexes.map(|index| index),
        // Renumbering moves no entry, so the positions in the indexes still hold.
        versions: ThreeWay::from_fn(|side| NumberedEntries::of(&renumbered[side], &indexes[side])),
        annotations: renumbered.map(|file| merge::annotations(&file.document)),
        entries: &entries,
        lists,
        noun,
        prefer: input.prefer,
        disputed_field: input.disputed_field,
        conflicts: Vec::new(),
    };
    let text = merger.run()?.document.text().into();

    let renumbered = entries.iter().filter_map(|entry| number_change(entry, &originals, noun)).collect();
    Ok(MergeOutput { text, conflicts: merger.conflicts, renumbered })
}

/// What to tell the user, if the merge keeps an entry under another number.
fn number_change(entry: &MatchedEntry, originals: &ThreeWay<NumberedEntries>, noun: &str) -> Option<Renumbered> {
    if entry.is_removed() {
        return None;
    }
    let side = entry.renumbered_side()?;
    Some(Renumbered {
        noun: noun.into(),
        name: originals[side].entries[entry.index[side]?].name.clone(),
        from: entry.number_on(side)?.to_string(),
        to: entry.number?.to_string(),
    })
}

/// None if both sides have moved on to the same new plan, whose tasks have nothing to do with those of the base.
fn common_base<'a>(files: ThreeWay<&'a File<'a>>) -> Result<Option<&'a File<'a>>, Unmergeable> {
    let lists = files.map(|file| if history::LOGS.contains(&file.kind) { None } else { file.index() });
    let replaced = Side::BRANCHES.map(|side| lists.base.is_none() || is_replaced(&lists.base, &lists[side]));
    match replaced {
        [false, false] => Ok(Some(files.base)),
        [true, true] if is_replaced(&lists.ours, &lists.theirs) => {
            Err(Unmergeable("the two sides have started different plans".into()))
        }
        [true, true] if lists.base.is_none() => Ok(Some(files.base)),
        [true, true] => Ok(None),
        _ => Err(Unmergeable("one side changed the plan, and the other replaced it with a new one".into())),
    }
}

fn is_replaced(old: &Option<Index>, new: &Option<Index>) -> bool {
    let (Some(old), Some(new)) = (old, new) else { return false };
    new.replaces(old)
}

fn is_same_task(old: &Index, new: &Index) -> bool {
    Index::compare(old, new).in_new[0].same().is_some()
}

/// In the entity layout a file is one task. If one side may have put other work in it, it takes nothing from the other.
fn refuse_replaced_record(files: ThreeWay<&File>) -> Result<(), Unmergeable> {
    let Ok(lists) = ThreeWay::try_from_fn(|side| files[side].index().filter(|it| !it.tasks.is_empty()).ok_or(()))
    else {
        return Ok(());
    };
    let records = files.map(|file| file.document.root()?.get("record").map(Node::data));
    let may_mix_up = Side::BRANCHES
        .into_iter()
        .any(|side| !is_same_task(&lists.base, &lists[side]) && records[side.other()] != records.base);
    if may_mix_up && !is_same_task(&lists.ours, &lists.theirs) {
        let name = quoted(&lists.base.tasks[0].name);
        return Err(Unmergeable(format!(
            "one side may have replaced the task {name} with other work, and the other changed it"
        )));
    }
    Ok(())
}

fn read(text: String) -> Document {
    Document::read(0, text.into_bytes(), Syntax::Yaml, &|_| false).0
}

fn root<'a>(file: &'a File) -> Result<Node<'a>, Unmergeable> {
    let root = file.document.root().filter(|root| root.is_map());
    root.ok_or_else(|| Unmergeable("one side is not a YAML map".into()))
}

/// `edit` is None if the change could not be worked out.
fn edited<'a>(file: &File<'a>, edit: Option<Edit>) -> Result<File<'a>, Unmergeable> {
    let document = edit.and_then(|edit| edit::apply(&file.document, &[&edit], read));
    let reason = "a change cannot be written without changing something else, such as an alias of it";
    document.map(|document| File { document, ..*file }).ok_or_else(|| Unmergeable(reason.into()))
}

/// Gives one version's entries their merged numbers, and makes the dependencies on them follow.
fn renumber<'a>(file: &File<'a>, index: &Index, entries: &[MatchedEntry], side: Side) -> Result<File<'a>, Unmergeable> {
    let new_ids = numbering::new_numbers(entries, side);
    let renumbering = if file.is(&PLAN) { index.renumber_tasks(&new_ids) } else { index.renumber_cycles(&new_ids) };
    edited(file, Edit::replace_ids(&file.document, &renumbering.replacements))
}

/// If one side started a task and the other finished it, it is finished.
fn further_status(key: &str, ours: Node, theirs: Node) -> Option<Side> {
    match [ours, theirs].map(|status| State::named(status.text())) {
        _ if key != "status" => None,
        [ours, State::Running] if ours.is_finished() => Some(Side::Ours),
        [State::Running, theirs] if theirs.is_finished() => Some(Side::Theirs),
        _ => None,
    }
}

/// The three versions after renumbering, and the conflicts found so far.
struct Merger<'a> {
    files: ThreeWay<&'a File<'a>>,
    /// These describe the versions before renumbering.
    indexes: ThreeWay<&'a Index>,
    versions: ThreeWay<NumberedEntries<'a>>,
    annotations: ThreeWay<Vec<(Span, &'a str)>>,
    entries: &'a [MatchedEntry],
    /// The key of the list of entries, and then of the archive if there is one.
    lists: Vec<&'a str>,
    noun: &'a str,
    prefer: Side,
    disputed_field: Option<&'a str>,
    conflicts: Vec<String>,
}

/// An entry of the merged file, and the side whose text it starts from.
type KeptEntry<'a> = (&'a MatchedEntry, Side);

impl<'a> Merger<'a> {
    fn run(&mut self) -> Result<File<'a>, Unmergeable> {
        let base = self.files.base.document.root();
        let ours = root(self.files.ours)?;
        let theirs = root(self.files.theirs)?;
        let mut field_edits = vec![self.merge_fields(base, ours, theirs, None)];
        let gained_dependents = self.gained_dependents();
        let mut kept = Vec::new();
        for entry in self.entries {
            let side = self.merge_entry(entry, &gained_dependents, &mut field_edits);
            kept.extend(side.map(|side| (entry, side)));
        }
        let merged = edited(self.files.ours, field_edits.into_iter().collect())?;

        let lists: Vec<Vec<KeptEntry>> = self.lists.iter().map(|&key| self.in_order(&kept, key == ARCHIVE)).collect();
        let list_edits = self
            .lists
            .iter()
            .zip(&lists)
            .map(|(key, list)| Edit::set_items(root(&merged).ok()?, key, self.items(list)?));
        let merged = edited(&merged, list_edits.collect())?;

        // If their text cannot be copied as it is, their values keep the formatting that the edits above gave them.
        let reformatted = [true, false].into_iter().find_map(|with_aliases| {
            let edit =
                merge::copy_their_formatting(&self.counterparts(&lists, &merged), root(&merged).ok()?, with_aliases);
            edited(&merged, Some(edit)).ok()
        });
        let merged = reformatted.unwrap_or(merged);
        let comments = merge::merge_their_comments(&self.counterparts(&lists, &merged), &merged.document);
        let merged = edited(&merged, Some(comments))?;

        // With a conflict, a missing comment may be between the markers, in the result that prefers the other side.
        match merge::lost_annotation(self.files.map(|file| &file.document), &merged.document) {
            Some(text) if self.conflicts.is_empty() => Err(Unmergeable(format!(
                "one side added {} to something that the other changed or removed",
                quoted(text)
            ))),
            _ if self.conflicts.is_empty() && merged.is(&PLAN) => self.prove(&lists[0], &merged).map(|()| merged),
            _ => Ok(merged),
        }
    }

    fn prove(&self, kept: &[KeptEntry], merged: &File) -> Result<(), Unmergeable> {
        let tasks = Vec::from_iter(self.entries.iter().map(|entry| entry.index));
        let labels: HashMap<_, _> = tasks.iter().enumerate().map(|(label, it)| ((it.ours, it.theirs), label)).collect();
        let order = Vec::from_iter(kept.iter().map(|(entry, _)| labels[&(entry.index.ours, entry.index.theirs)]));
        merge_proof::prove(self.indexes, &tasks, &order, &merged.index().unwrap_or_default())
    }

    fn on(&self, entry: &MatchedEntry, side: Side) -> Option<&NumberedEntry<'a>> {
        self.versions[side].entries.get(entry.index[side]?)
    }

    fn described(&self, entry: &MatchedEntry) -> String {
        let named = Side::ALL.into_iter().find_map(|side| self.on(entry, side));
        let number = entry.number.map(|number| format!(" {number}")).unwrap_or_default();
        format!("{}{number} ({})", self.noun, quoted(named.map_or("", |it| &it.name)))
    }

    /// Records a conflict, and returns the side that is preferred.
    fn conflict(&mut self, reason: String) -> Side {
        self.conflicts.push(reason);
        self.prefer
    }

    /// Merges the maps of one entry, or with None the top of the file.
    fn merge_fields(
        &mut self,
        base: Option<Node>,
        ours: Node,
        theirs: Node,
        entry: Option<&MatchedEntry>,
    ) -> Option<Edit> {
        let mut fields = FieldMerge {
            prefer: self.prefer,
            disputed_key: self.disputed_field,
            settle: further_status,
            conflicts: Vec::new(),
        };
        let edit = fields.merge(base, ours, theirs, if entry.is_none() { &self.lists } else { &[] });
        for key in fields.conflicts {
            let owner = entry.map(|entry| format!(" of {}", self.described(entry))).unwrap_or_default();
            self.conflicts.push(format!("both sides changed {}{owner}", quoted(&key)));
        }
        edit
    }

    /// For each side, the numbers of the tasks on which it has added a dependency.
    fn gained_dependents(&self) -> ThreeWay<HashSet<i64>> {
        let edges = ThreeWay::from_fn(|side| {
            let number = |index: usize| self.versions[side].entries[index].number;
            let mut edges = HashSet::new();
            for reference in self.indexes[side].references.iter().filter(|reference| reference.names_task()) {
                edges.extend(reference.target.and_then(number).map(|on| (reference.task.and_then(number), on)));
            }
            edges
        });
        edges.map(|own| own.difference(&edges.base).map(|&(_, on)| on).collect())
    }

    /// An entry's data, and the comments and tags on its lines.
    fn content(&self, entry: &MatchedEntry, side: Side) -> Option<(Data, Vec<&'a str>)> {
        let node = self.on(entry, side)?.node;
        let all = &self.annotations[side];
        let text = node.document().text();
        let from_start = &all[all.partition_point(|(span, _)| span.start() < node.span().start())..];
        let is_on_its_lines = |(span, _): &&(Span, &str)| {
            span.start() < node.span().end() || lines::start(text, span.start()) < node.span().end()
        };
        Some((node.data(), from_start.iter().take_while(is_on_its_lines).map(|&(_, text)| text).collect()))
    }

    /// Adds the edit of an entry's fields to `edits`. Returns the side that the entry is taken from, or None if it goes.
    fn merge_entry(
        &mut self,
        entry: &MatchedEntry,
        gained_dependents: &ThreeWay<HashSet<i64>>,
        edits: &mut Vec<Option<Edit>>,
    ) -> Option<Side> {
        let nodes = ThreeWay::from_fn(|side| self.on(entry, side).map(|it| it.node));
        let is_row = ThreeWay::from_fn(|side| self.on(entry, side).map(|it| it.is_row));
        let contents = ThreeWay::from_fn(|side| self.content(entry, side));
        let is_changed = ThreeWay::from_fn(|side| {
            let is_compacted = is_row.base == Some(false) && is_row[side] == Some(true);
            contents[side] != contents.base && !is_compacted
        });
        let is_needed = gained_dependents.map(|gained| entry.number.is_some_and(|number| gained.contains(&number)));

        let (Some(ours), Some(theirs)) = (nodes.ours, nodes.theirs) else {
            let side = Side::BRANCHES.into_iter().find(|&side| entry.is_on(side))?;
            let is_wanted = is_changed[side] || is_needed[side];
            // Compaction drops cycles automatically, so a changed cycle is kept. A task is removed on purpose.
            if entry.is_removed() && (is_wanted || entry.is_unsure[side]) && self.files.ours.is(&PLAN) {
                let did = if is_needed[side] && !is_changed[side] { "added a dependency on it" } else { "changed it" };
                let reason = format!("one side removed {}, and the other {did}", self.described(entry));
                return Some(self.conflict(reason)).filter(|&preferred| preferred == side);
            }
            return if is_wanted { Some(side) } else { None };
        };

        // If one side renamed "Add login" to "Add logout", do not copy the other side's status onto it.
        let may_mix_up = Side::BRANCHES
            .into_iter()
            .any(|side| entry.is_unsure[side] && (is_changed[side.other()] || is_needed[side.other()]));
        let is_changed_alike = entry.is_unsure.ours && entry.is_unsure.theirs && contents.ours == contents.theirs;
        let mut base = if is_row.base == is_row.ours { nodes.base } else { None };
        if may_mix_up && !is_changed_alike {
            let name = self.described(entry);
            let reason =
                format!("one side may have replaced {name} with other work, and the other changed it or depends on it");
            let side = self.conflict(reason);
            if side == Side::Ours || !(ours.is_map() && theirs.is_map() && is_row.ours == is_row.theirs) {
                return Some(side);
            }
            // With our version as the base, every difference counts as their change.
            base = Some(ours);
        }
        if is_row.ours != is_row.theirs {
            let full = if is_row.ours == Some(false) { Side::Ours } else { Side::Theirs };
            return Some(if is_changed[full] { full } else { full.other() });
        }
        if is_row.ours == Some(true) && base.is_none() {
            // Two rows for one newly compacted cycle say the same thing, even in different words.
            return Some(Side::Ours);
        }
        if ours.is_map() && theirs.is_map() {
            edits.push(self.merge_fields(base, ours, theirs, Some(entry)));
            return Some(Side::Ours);
        }
        let winner = nodes.map(|node| node.map(Node::data)).winner();
        Some(winner.unwrap_or_else(|| self.conflict(format!("both sides changed {}", self.described(entry)))))
    }

    /// The full entries or the archive rows among `kept`, in the order of their numbers.
    fn in_order(&self, kept: &[KeptEntry<'a>], wants_rows: bool) -> Vec<KeptEntry<'a>> {
        let mut list = kept.to_vec();
        list.retain(|&(entry, side)| self.on(entry, side).is_some_and(|it| it.is_row == wants_rows));
        list.sort_by_key(|&(entry, side)| (side == Side::Theirs, entry.index[side]));

        let newest = self.newest_end(wants_rows);
        // An entry without a number is sorted with the number of the entry above it.
        let mut previous = if newest == End::Last { i64::MIN } else { i64::MAX };
        let mut numbered = Vec::new();
        for kept in list {
            previous = kept.0.number.unwrap_or(previous);
            numbered.push((previous, kept));
        }
        numbered.sort_by(|a, b| newest.compare(a.0, b.0));
        numbered.into_iter().map(|(_, kept)| kept).collect()
    }

    /// Which end of a list has the newest entry. An archive may be in either order, so it keeps the one that it has.
    fn newest_end(&self, of_archive: bool) -> End {
        let logs: Vec<_> = Side::BRANCHES.into_iter().filter_map(|side| self.versions[side].log.as_ref()).collect();
        if of_archive {
            for log in &logs {
                let mut numbers = log.archive.iter().filter_map(|row| row.number);
                if let (Some(first), Some(last)) = (numbers.next(), numbers.next_back()) {
                    return if first < last { End::Last } else { End::First };
                }
            }
        }
        logs.first().map_or(End::Last, |log| log.form.newest)
    }

    fn items(&self, list: &[KeptEntry]) -> Option<Vec<ListItem>> {
        let first_row = self.versions.ours.log.as_ref().map_or(0, |log| log.entries.len());
        let mut items = Vec::new();
        for &(entry, side) in list {
            let index = entry.index[side]?;
            let source = self.on(entry, side)?;
            items.push(match side {
                Side::Ours => ListItem::Kept(if source.is_row { index - first_row } else { index }),
                _ => ListItem::New(source.node.data()),
            });
        }
        Some(items)
    }

    /// What the nodes of each version have become in `merged`, whose lists hold the entries of `lists`.
    fn counterparts<'m>(&'m self, lists: &[Vec<KeptEntry>], merged: &'m File) -> ThreeWay<Counterparts<'m>> {
        ThreeWay::from_fn(|side| {
            let document = &self.files[side].document;
            let mut counterparts = Counterparts::new(document);
            let Some((source, root)) = document.root().zip(merged.document.root()) else { return counterparts };
            counterparts.pair(source, root, &self.lists);
            for (&key, list) in self.lists.iter().zip(lists) {
                for ((entry, _), node) in list.iter().zip(root.get(key).into_iter().flat_map(Node::items)) {
                    if let Some(source) = self.on(entry, side).filter(|it| it.is_row == (key == ARCHIVE)) {
                        counterparts.pair(source.node, node, &[]);
                    }
                }
            }
            counterparts
        })
    }
}
