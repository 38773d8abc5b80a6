//! Merges two branches' versions of a Markdown task list.
//!
//! Each task first gets its merged id, mark and text in all three versions, wherever it is in each. What is left for
//! the merge by lines is then the tasks that were added, removed or moved, and the text around them.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::MarkdownList;
use super::line_merge::{self, ListLine};
use super::list::dependency_label;
use crate::formats::merging::{MergeInput, MergeOutput, Renumbered, Unmergeable};
use crate::formats::{File, ids};
use crate::model::matching::{Identity, Matching};
use crate::syntax::Document;
use crate::syntax::checklist::{Mark, TaskLine};
use crate::text::three_way::{Side, ThreeWay};
use crate::text::words::quoted;
use crate::text::{BOM, lines};

type Reader = for<'a> fn(&'a File<'a>) -> MarkdownList<'a>;

/// The merged id of each id that changes.
type IdMoves<'a> = HashMap<&'a str, String>;

/// One version of the list.
struct ListVersion<'a> {
    list: MarkdownList<'a>,
    lines: Vec<ListLine<'a>>,
    /// For each task line of the checklist, the index of its line and where its box is in that line.
    boxes: Vec<(usize, Range<usize>)>,
    identities: Vec<Identity<'a>>,
}

/// One task in all three versions.
#[derive(Default)]
struct MatchedTask {
    /// Its index among the task lines of each version that has it.
    index: ThreeWay<Option<usize>>,
    /// Whether a side has removed the task, or may have put other work in its place.
    may_be_gone: ThreeWay<bool>,
}

pub fn merge(input: &MergeInput, read: Reader) -> Result<MergeOutput, Unmergeable> {
    let mut versions = input.files.map(|file| ListVersion::new(read(file)));
    let tasks = match_tasks(&mut versions);
    let replaced = replaced_task_conflict(&tasks, &versions);
    let keeper = keeper(&tasks, &versions, input, read);
    let (moves, renumbered) = merged_ids(&tasks, &versions, keeper)?;

    let mut conflicts = Vec::new();
    let marks: Vec<Option<String>> =
        tasks.iter().map(|task| merged_mark(task, &versions, input.prefer, &mut conflicts)).collect();
    for side in Side::ALL {
        for (index, mark) in tasks.iter().zip(&marks).filter_map(|(task, mark)| task.index[side].zip(mark.as_ref())) {
            let (line, brackets) = versions[side].boxes[index].clone();
            versions[side].lines[line].text.replace_range(brackets, mark);
        }
    }
    let old_lines: HashSet<String> = versions.base.lines.iter().map(|line| line.text.clone()).collect();
    for side in Side::ALL {
        // After a side has renumbered the list, a line that looks unchanged may refer to other tasks than in the base.
        let is_renumbered = |task: &MatchedTask| {
            let [old, new] = [Side::Base, side].map(|side| versions[side].id(task.index[side]));
            old.is_some() && new.is_some() && old != new
        };
        let has_old_ids = !tasks.iter().any(is_renumbered);
        versions[side].change_ids(&moves[side], &moves.base, |line| has_old_ids && old_lines.contains(line))?;
    }
    tasks.iter().for_each(|task| share_text(task, &mut versions));

    let line_break = lines::line_break(input.files.ours.document.text());
    versions.theirs.lines.iter_mut().for_each(|line| line.ending = line_break);
    let merged = line_merge::merge(&versions.map(|version| version.lines.clone()), keeper, input.prefer);
    conflicts.extend(merged.conflicts.iter().map(|line| format!("both sides changed the line {}", quoted(line))));
    let text = join_lines(&merged.lines, input.files.map(|file| file.document.text()));

    if conflicts.is_empty() {
        let misplaced = merged.misplaced.map(|line| format!("the task above the new line {} is gone", quoted(&line)));
        if let Some(reason) = replaced.or(misplaced).or_else(|| new_repeat(&text, &versions, read)) {
            return Err(Unmergeable(reason));
        }
    }
    Ok(MergeOutput { text, conflicts, renumbered })
}

impl<'a> ListVersion<'a> {
    fn new(list: MarkdownList<'a>) -> Self {
        let text = list.file.document.text();
        let source: Vec<_> = lines::within(text, text.len() - text.trim_start_matches(BOM).len()..text.len()).collect();
        let list_line = |line: &lines::Line| {
            let ending = &text[line.end()..lines::next(text, line.end())];
            ListLine { text: line.text.into(), ending, task: None, parent: None }
        };
        let locate = |task: &TaskLine| {
            let span = list.place_of(task.checkbox.brackets).span;
            let line = source.partition_point(|line| line.start <= span.start()) - 1;
            (line, span.start() - source[line].start..span.end() - source[line].start)
        };
        // The graph has a task's name without the system's notation. A line that only groups tasks is not in it.
        let mut in_graph: HashMap<usize, Identity> =
            list.graph.indices().map(|task| (list.line_of(task).line, list.identity(task))).collect();
        let identity = |task: &TaskLine<'a>| {
            let of_group = || Identity::new(task.text).with_id(written_id(task).map(list.id_key));
            in_graph.remove(&task.line).unwrap_or_else(of_group)
        };
        let (tasks, lines) = (&list.checklist.tasks, source.iter().map(list_line).collect());
        ListVersion {
            boxes: tasks.iter().map(locate).collect(),
            identities: tasks.iter().map(identity).collect(),
            lines,
            list,
        }
    }

    fn task(&self, index: usize) -> &TaskLine<'a> {
        &self.list.checklist.tasks[index]
    }

    fn id(&self, index: Option<usize>) -> Option<&'a str> {
        written_id(self.task(index?))
    }

    /// A task's line and the lines that describe it.
    fn content(&self, index: usize) -> Vec<&str> {
        let (first, rest) = self.lines[self.boxes[index].0..].split_at(1);
        let details = rest.iter().take_while(|line| line.task.is_none()).filter(|line| line.parent == first[0].task);
        first.iter().chain(details).map(|line| line.text.as_str()).collect()
    }

    /// For each task, its text, the heading above it, and the text of the task that it is indented under.
    fn contexts(&self) -> Vec<(&str, &str, Option<&str>)> {
        let (mut contexts, mut heading, mut next_line) = (Vec::new(), "", 0);
        let checklist = &self.list.checklist;
        for ((task, &(line, _)), parent) in checklist.tasks.iter().zip(&self.boxes).zip(checklist.parents()) {
            let above = self.lines[next_line.min(line)..line].iter().rfind(|line| line.text.starts_with('#'));
            (heading, next_line) = (above.map_or(heading, |line| &line.text), line + 1);
            contexts.push((task.text, heading, parent.map(|parent| self.task(parent).text)));
        }
        contexts
    }

    fn repeated_ids(&self) -> Vec<&'a str> {
        let written = self.list.checklist.tasks.iter().filter_map(written_id);
        ids::repeats(written.map(|id| ((self.list.id_key)(id), id))).map(|(_, repeat)| repeat).collect()
    }

    /// How often each word that could be an id occurs.
    fn mentions(&self) -> HashMap<&str, usize> {
        let mut counts = HashMap::new();
        for line in self.lines.iter().filter(|line| !cites_requirements(&line.text)) {
            id_words(&line.text).for_each(|word| *counts.entry(&line.text[word]).or_default() += 1);
        }
        counts
    }

    /// Replaces ids in the lines of their tasks, and wherever else they certainly name those tasks.
    /// In a line that still has the ids of the base, `old_moves` applies.
    fn change_ids(
        &mut self,
        moves: &IdMoves,
        old_moves: &IdMoves,
        has_old_ids: impl Fn(&str) -> bool,
    ) -> Result<(), Unmergeable> {
        let own_ids: HashMap<usize, &str> =
            (0..self.boxes.len()).filter_map(|index| Some((self.boxes[index].0, self.id(Some(index))?))).collect();
        for (index, line) in self.lines.iter_mut().enumerate().filter(|_| !moves.is_empty()) {
            let (text, mut own_id) = (&line.text, own_ids.get(&index));
            let dependencies = dependency_label(text);
            let (is_citation, is_new) = (cites_requirements(text), !has_old_ids(text));
            let (mut changed, mut done) = (String::new(), 0);
            for range in id_words(text) {
                let word = &text[range.clone()];
                // `T007` is always a task, but `2.1` may be a requirement, a version or a heading's number.
                let is_dependency = dependencies.is_some_and(|label| label < range.start) && !is_citation;
                let is_reference = word.starts_with(char::is_alphabetic) || is_dependency;
                let is_own = own_id.take_if(|own| **own == word).is_some();
                let Some(new_id) = (if is_own || is_new { moves } else { old_moves }).get(word) else { continue };
                if is_own || is_reference {
                    changed.extend([&text[done..range.start], new_id]);
                    done = range.end;
                    continue;
                }
                let looks_like_id = word.contains('.') || text[..range.start].ends_with('"');
                if looks_like_id && !is_citation && !text.starts_with('#') && is_new {
                    let text = quoted(text.trim());
                    return Err(Unmergeable(format!("task {word} gets another id, and {text} may refer to it")));
                }
            }
            line.text = changed + &text[done..];
        }
        Ok(())
    }
}

fn written_id<'a>(task: &TaskLine<'a>) -> Option<&'a str> {
    task.number.filter(|_| task.has_written_id())
}

fn cites_requirements(line: &str) -> bool {
    line.to_lowercase().contains("requirement")
}

/// Where a line has words such as `T007`, `TASK-7` or `2.1`.
fn id_words(line: &str) -> impl Iterator<Item = Range<usize>> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)(?:[A-Za-z]+-?)?[0-9]+(?:\.[0-9]+)*[A-Za-z0-9]*").expect("the pattern is valid")
    });
    WORD.find_iter(line.as_bytes()).map(|found| found.range())
}

/// Matches the tasks of the three versions, and notes in each line which task it is or belongs to.
fn match_tasks(versions: &mut ThreeWay<ListVersion>) -> Vec<MatchedTask> {
    let mut tasks: Vec<MatchedTask> = Vec::new();
    tasks.resize_with(versions.base.identities.len(), MatchedTask::default);
    tasks.iter_mut().enumerate().for_each(|(index, task)| task.index.base = Some(index));

    // Tasks that both sides added are one task if they have the same text, under the same heading and parent.
    let mut added_by_us: HashMap<(&str, &str, Option<&str>), usize> = HashMap::new();
    for side in Side::BRANCHES {
        let version = &versions[side];
        let matching = Matching::new(&versions.base.identities, &version.identities);
        for (task, found) in tasks.iter_mut().zip(&matching.in_new) {
            (task.index[side], task.may_be_gone[side]) = (found.likeliest(), found.same().is_none());
        }
        for (index, key) in version.contexts().into_iter().enumerate() {
            if matching.in_old[index].likeliest().is_some() {
                continue;
            }
            let shared = if side == Side::Theirs { added_by_us.remove(&key) } else { None };
            let position = shared.unwrap_or(tasks.len());
            tasks.resize_with(tasks.len().max(position + 1), MatchedTask::default);
            tasks[position].index[side] = Some(index);
            if side == Side::Ours {
                added_by_us.entry(key).or_insert(position);
            }
        }
    }
    for side in Side::ALL {
        let version = &mut versions[side];
        for (position, index) in
            tasks.iter().enumerate().filter_map(|(position, task)| Some((position, task.index[side]?)))
        {
            version.lines[version.boxes[index].0].task = Some(position);
        }
        let parents = line_merge::parents(&version.lines);
        version.lines.iter_mut().zip(parents).for_each(|(line, parent)| line.parent = parent);
    }
    tasks
}

/// Why the merge cannot be clean, if one side changed or refers to a task that the other may have replaced or removed.
fn replaced_task_conflict(tasks: &[MatchedTask], versions: &ThreeWay<ListVersion>) -> Option<String> {
    let mentions = versions.map(ListVersion::mentions);
    tasks.iter().find_map(|task| {
        let old = task.index.base?;
        let content = |side: Side| task.index[side].map(|index| versions[side].content(index));
        let mention_count = |side: Side| mentions[side].get(versions[side].id(task.index[side])?);
        let is_wanted = |side: Side| {
            task.may_be_gone[side.other()]
                && content(side).is_some()
                && (content(side) != content(Side::Base) || mention_count(side) > mention_count(Side::Base))
        };
        (Side::BRANCHES.into_iter().any(is_wanted) && content(Side::Ours) != content(Side::Theirs)).then(|| {
            let name = quoted(versions.base.task(old).text.trim());
            format!("one side removed or replaced the task {name}, and the other changed it or refers to it")
        })
    })
}

/// The side whose new tasks keep their ids. They come first if both sides added tasks at one place.
fn keeper(tasks: &[MatchedTask], versions: &ThreeWay<ListVersion>, input: &MergeInput, read: Reader) -> Side {
    let added_only_by = |side: Side| {
        let own = tasks.iter().filter(move |task| task.index.base.is_none() && task.index[side.other()].is_none());
        own.filter_map(move |task| task.index[side])
    };
    if Side::BRANCHES.into_iter().any(|side| added_only_by(side).next().is_none()) {
        return Side::Ours;
    }
    input.keeper(|file, side| {
        let (own, published) = (&versions[side], ListVersion::new(read(file)));
        let found = Matching::new(&own.identities, &published.identities).in_new;
        added_only_by(side)
            .any(|index| found[index].same().is_some_and(|it| published.id(Some(it)) == own.id(Some(index))))
    })
}

/// The ids that change in each version. A new task whose id is taken gets the next free one. If the sides renumbered
/// the old tasks in different ways, those get the ids of `keeper`.
fn merged_ids<'a>(
    tasks: &[MatchedTask],
    versions: &ThreeWay<ListVersion<'a>>,
    keeper: Side,
) -> Result<(ThreeWay<IdMoves<'a>>, Vec<Renumbered>), Unmergeable> {
    let (mut moves, mut renumbered) = (ThreeWay::<IdMoves>::default(), Vec::new());
    if Side::BRANCHES.into_iter().any(|side| !versions[side].repeated_ids().is_empty()) {
        return Ok((moves, renumbered));
    }
    let mut taken = TakenIds::default();
    let old = tasks.iter().filter(|task| Side::ALL.iter().all(|&side| task.index[side].is_some()));
    let ids_of = |task: &MatchedTask| ThreeWay::from_fn(|side| versions[side].id(task.index[side]));
    let is_disputed = are_renumbered_differently(old.clone().map(ids_of));
    // An id such as `2.1` also says which group a task is in, so one side's ids may not fit the merged groups.
    if is_disputed && old.clone().any(|task| ids_of(task)[keeper].is_none_or(|id| id.contains('.'))) {
        return Err(Unmergeable("the two sides renumbered the tasks in different ways".into()));
    }
    let added_by =
        |side: Side| tasks.iter().filter(move |task| task.index.base.is_none() && task.index[side].is_some());
    let added = added_by(keeper).chain(added_by(keeper.other()).filter(|task| task.index[keeper].is_none()));
    for task in old.chain(added) {
        let ids = ids_of(task);
        let side = match task.index.base {
            Some(_) => ids.winner().filter(|_| !is_disputed).unwrap_or(keeper),
            None if task.index[keeper].is_some() => keeper,
            None => keeper.other(),
        };
        let (Some(own), Some(index)) = (ids[side], task.index[side]) else { continue };
        let mut merged = own.to_owned();
        if task.index.base.is_none() {
            // A sub-task follows its group.
            let moved_group =
                own.rsplit_once('.').and_then(|(group, rest)| Some(format!("{}.{rest}", moves[side].get(group)?)));
            merged = taken.free_like(moved_group.unwrap_or(merged));
        }
        taken.insert(&merged);
        let other = ids[side.other()].filter(|&other| is_disputed && Some(other) != ids.base);
        if let Some(from) = [Some(own), other].into_iter().flatten().find(|&id| id != merged) {
            let name = versions[side].task(index).text.trim().into();
            renumbered.push(Renumbered { noun: "task".into(), name, from: from.into(), to: merged.clone() });
        }
        for side in Side::ALL {
            moves[side].extend(ids[side].filter(|&id| id != merged).map(|id| (id, merged.clone())));
        }
    }
    Ok((moves, renumbered))
}

/// Whether the two sides gave one task different new ids, or two tasks the same one.
fn are_renumbered_differently<'a>(mut ids: impl Iterator<Item = ThreeWay<Option<&'a str>>>) -> bool {
    let mut taken = HashSet::new();
    ids.any(|ids| ids.winner().is_none_or(|side| ids[side].is_some_and(|id| !taken.insert(id))))
}

/// The ids in use, each split into a prefix such as `T` or `2.` and the number after it.
#[derive(Default)]
struct TakenIds {
    all: HashSet<(String, u64)>,
    highest: HashMap<String, u64>,
}

impl TakenIds {
    fn split(id: &str) -> Option<(String, u64)> {
        let prefix = id.trim_end_matches(|c: char| c.is_ascii_digit());
        Some((prefix.into(), id[prefix.len()..].parse().ok()?))
    }

    fn insert(&mut self, id: &str) {
        if let Some((prefix, number)) = Self::split(id) {
            self.highest.entry(prefix.clone()).and_modify(|it| *it = number.max(*it)).or_insert(number);
            self.all.insert((prefix, number));
        }
    }

    /// `id` if it is free, and otherwise the id above the highest with its prefix.
    fn free_like(&self, id: String) -> String {
        let Some((prefix, _)) = Self::split(&id).filter(|key| self.all.contains(key)) else { return id };
        let (next, width) = (self.highest[&prefix].saturating_add(1), id.len() - prefix.len());
        format!("{prefix}{next:0width$}")
    }
}

/// The box that a task gets in every version. None if it may be another task on one side, or is only on one.
fn merged_mark(
    task: &MatchedTask,
    versions: &ThreeWay<ListVersion>,
    prefer: Side,
    conflicts: &mut Vec<String>,
) -> Option<String> {
    let line = |side: Side| Some(versions[side].task(task.index[side]?));
    let (ours, theirs) = (line(Side::Ours)?, line(Side::Theirs)?);
    if task.may_be_gone.ours || task.may_be_gone.theirs {
        return None;
    }
    let brackets = ThreeWay::from_fn(|side| line(side).map(|line| line.checkbox.brackets));
    let side = brackets.winner().unwrap_or_else(|| match (ours.checkbox.mark(), theirs.checkbox.mark()) {
        (Mark::Done, Mark::Done | Mark::Running) => Side::Ours,
        (Mark::Running, Mark::Done) => Side::Theirs,
        _ => {
            conflicts.push(format!("both sides changed the box of {}", quoted(ours.text.trim())));
            prefer
        }
    });
    brackets[side].map(String::from)
}

/// Gives a task's line the same text in every version, so that one side may reword it while the other moves it.
fn share_text(task: &MatchedTask, versions: &mut ThreeWay<ListVersion>) {
    let Ok(lines) = ThreeWay::try_from_fn(|side| task.index[side].map(|index| versions[side].boxes[index].0).ok_or(()))
    else {
        return;
    };
    let texts = ThreeWay::from_fn(|side| versions[side].lines[lines[side]].text.clone());
    if let Some(winner) = texts.winner().filter(|_| !task.may_be_gone.ours && !task.may_be_gone.theirs) {
        for side in Side::ALL {
            versions[side].lines[lines[side]].text.clone_from(&texts[winner]);
        }
    }
}

/// The byte-order mark is ours. Whether the last line has a line break is merged like any other change.
fn join_lines(merged: &[ListLine], texts: ThreeWay<&str>) -> String {
    let line_break = lines::line_break(texts.ours);
    let mut text = String::from(if texts.ours.starts_with(BOM) { BOM } else { "" });
    let has_final_break = texts.map(|text| text.is_empty() || text.ends_with(['\n', '\r']));
    let has_final_break = has_final_break[has_final_break.winner().unwrap_or(Side::Ours)];
    for (index, line) in merged.iter().enumerate() {
        text.push_str(&line.text);
        if has_final_break || index + 1 < merged.len() {
            text.push_str(if line.ending.is_empty() { line_break } else { line.ending });
        }
    }
    text
}

/// A repeated id is only a warning in some lists, so the check of the result would let it pass.
fn new_repeat(text: &str, versions: &ThreeWay<ListVersion>, read: Reader) -> Option<String> {
    let ours = versions.ours.list.file;
    let merged = File { document: Document::read(0, text.into(), ours.kind.syntax, &|_| false).0, ..*ours };
    let old: HashSet<&str> = Side::BRANCHES.into_iter().flat_map(|side| versions[side].repeated_ids()).collect();
    let repeat = ListVersion::new(read(&merged)).repeated_ids().into_iter().find(|id| !old.contains(id))?;
    Some(format!("two tasks would have the id {}", quoted(repeat)))
}
