//! Decides which id each task of a merged list gets.

use std::collections::{HashMap, HashSet};

use super::taken_ids::TakenIds;
use super::tasks::MatchedTask;
use super::version::ListVersion;
use crate::formats::merging::{MergeInput, Renumbered, Unmergeable};
use crate::formats::task_list::dotted_id;
use crate::model::index::{Index, NewIds};
use crate::syntax::page::range_in;
use crate::text::three_way::{Side, ThreeWay};
use crate::text::words::quoted;
use crate::text::{Span, lines};

/// The side whose new tasks keep their ids. They come first if both sides added tasks at one place.
pub fn keeper(tasks: &[MatchedTask], versions: &ThreeWay<ListVersion>, input: &MergeInput) -> Side {
    let added = ThreeWay::from_fn(|side| {
        let own = tasks.iter().filter(|task| task.is_added_by(side) && !task.is_added_by(side.other()));
        Vec::from_iter(own.filter_map(|task| task.position[side]))
    });
    if added.ours.is_empty() || added.theirs.is_empty() {
        return Side::Ours;
    }
    input.keeper(|file, side| {
        let own = &versions[side].index;
        let published = file.index().unwrap_or_default();
        let found = Index::compare(own, &published).in_new;
        added[side].iter().any(|&task| {
            let published_id = found[task].same().map(|it| published.id_key_of(&published.tasks[it]));
            published_id == Some(own.id_key_of(&own.tasks[task]))
        })
    })
}

/// The ids that change in each version. A new task whose id is taken gets the next free one. If the sides renumbered
/// the old tasks in different ways, those get the ids of `keeper`.
pub fn merged_ids(
    tasks: &[MatchedTask],
    versions: &ThreeWay<ListVersion>,
    keeper: Side,
) -> Result<(ThreeWay<NewIds>, Vec<Renumbered>), Unmergeable> {
    let mut new_ids = ThreeWay::<NewIds>::default();
    let mut renumbered = Vec::new();
    if Side::BRANCHES.into_iter().any(|side| versions[side].has_repeated_ids()) {
        return Ok((new_ids, renumbered));
    }
    let old = Vec::from_iter(tasks.iter().filter(|task| Side::ALL.iter().all(|&side| task.position[side].is_some())));
    let is_disputed = are_renumbered_differently(&old, versions);
    // An id such as `2.1` also says which group a task is in, so one side's ids may not fit the merged groups.
    if is_disputed && old.iter().any(|task| ids_of(task, versions)[keeper].is_none_or(|id| id.contains('.'))) {
        return Err(Unmergeable("the two sides renumbered the tasks in different ways".into()));
    }
    let mut taken = TakenIds::new(versions);
    let mut moved = ThreeWay::<HashMap<&str, String>>::default();
    for task in old.into_iter().chain(added_tasks(tasks, keeper)) {
        let ids = ids_of(task, versions);
        let side = match task.position.base {
            Some(_) if is_disputed => keeper,
            Some(_) => ids.winner().unwrap_or(keeper),
            None if task.is_added_by(keeper) => keeper,
            None => keeper.other(),
        };
        let (Some(own), Some(position)) = (ids[side], task.position[side]) else { continue };
        let merged = match task.position.base {
            Some(_) => own.to_owned(),
            None => taken.free_like(in_moved_group(own, &moved[side])),
        };
        taken.insert(&merged);
        let overruled = ids[side.other()].filter(|&other| is_disputed && Some(other) != ids.base);
        if let Some(from) = [Some(own), overruled].into_iter().flatten().find(|&id| id != merged) {
            let name = versions[side].index.tasks[position].name.clone();
            renumbered.push(Renumbered { noun: "task".into(), name, from: from.into(), to: merged.clone() });
        }
        for side in Side::ALL {
            if let Some((id, position)) = ids[side].filter(|&id| id != merged).zip(task.position[side]) {
                moved[side].insert(id, merged.clone());
                new_ids[side].insert(position, merged.clone());
            }
        }
    }
    Ok((new_ids, renumbered))
}

fn ids_of<'v>(task: &MatchedTask, versions: &'v ThreeWay<ListVersion>) -> ThreeWay<Option<&'v str>> {
    ThreeWay::from_fn(|side| versions[side].id(task.position[side]))
}

/// The tasks that `keeper` added and then the others, each in the order of its file.
fn added_tasks(tasks: &[MatchedTask], keeper: Side) -> Vec<&MatchedTask> {
    let mut added = Vec::from_iter(tasks.iter().filter(|task| task.position.base.is_none()));
    added.sort_by_key(|task| (task.position[keeper].is_none(), task.position[keeper], task.position[keeper.other()]));
    added
}

/// A sub-task follows its group: if group `3` has become `4`, then `3.1` becomes `4.1`.
fn in_moved_group(id: &str, moved: &HashMap<&str, String>) -> String {
    match id.rsplit_once('.') {
        Some((group, last)) if moved.contains_key(group) => format!("{}.{last}", moved[group]),
        _ => id.into(),
    }
}

/// Whether the two sides gave one task different new ids, or two tasks the same one.
fn are_renumbered_differently(tasks: &[&MatchedTask], versions: &ThreeWay<ListVersion>) -> bool {
    let mut taken = HashSet::new();
    for task in tasks {
        let ids = ids_of(task, versions);
        let Some(side) = ids.winner() else { return true };
        if ids[side].is_some_and(|id| !taken.insert(id)) {
            return true;
        }
    }
    false
}

/// Fails if a line that only `side` wrote has a moved id in a place that is not rewritten. In "depends on TLS 1.2",
/// nobody can tell whether `1.2` is the task.
pub fn refuse_other_uses(versions: &ThreeWay<ListVersion>, side: Side, new_ids: &NewIds) -> Result<(), Unmergeable> {
    if new_ids.is_empty() {
        return Ok(());
    }
    let version = &versions[side];
    let index = &version.index;
    let old_lines: HashSet<&String> = versions.base.skeletons.iter().chain(&versions[side.other()].skeletons).collect();
    let mut uses = Vec::new();
    let old_ranges = [Side::Base, side.other()].map(|it| ranges_by_line(&versions[it]));
    let old_ranges: HashSet<&str> = old_ranges.into_iter().flat_map(HashMap::into_values).collect();
    let mut new_ranges = ranges_by_line(version);
    new_ranges.retain(|_, text| !old_ranges.contains(text));
    for range in index.renumber_tasks(new_ids).ranges {
        if new_ranges.contains_key(&version.line_at(range.place.span.start())) {
            uses.push((range.written.as_str(), range.place.span));
        }
    }
    let moved: HashSet<_> = new_ids.keys().map(|&task| spelling_key(index, &index.tasks[task].id)).collect();
    let mut understood: HashSet<Span> = index.references.iter().map(|reference| reference.place.span).collect();
    understood.extend(new_ids.keys().filter_map(|&task| index.tasks[task].id_span));
    let all_ids = index.tasks.iter().map(|task| &task.id).chain(&index.uncounted_ids);
    let all_ids: HashSet<&str> = all_ids.map(String::as_str).collect();
    for (line, _) in version.skeletons.iter().enumerate().filter(|(_, skeleton)| !old_lines.contains(skeleton)) {
        let start = version.line_start(line);
        for word in words_of(&version.text[start..lines::end(version.text, start)]) {
            let span = range_in(version.text, word).into();
            let is_left_behind =
                all_ids.contains(word) && stems_of(word).any(|stem| moved.contains(&spelling_key(index, stem)));
            if (moved.contains(&spelling_key(index, word)) || is_left_behind) && !understood.contains(&span) {
                uses.push((word, span));
            }
        }
    }
    let Some(&(id, span)) = uses.first() else { return Ok(()) };
    let line = quoted(version.lines[version.line_at(span.start())].text.trim());
    Err(Unmergeable(format!("tasks get other ids, and `{id}` in {line} may refer to one of them")))
}

/// `T2` is the task `T002`, but the `2` of "retry 2 times" is not.
fn spelling_key<'a>(index: &Index, word: &'a str) -> (bool, &'a str) {
    (word.starts_with(|c: char| c.is_ascii_digit()), index.key_of_id(word))
}

/// The ids that an id extends: `T003` for `T003a` and for `T003.5`.
fn stems_of(id: &str) -> impl Iterator<Item = &str> {
    dotted_id::groups_of(id).chain([id.trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == '_')])
}

/// For each line that has a range of dependencies, its text from the first range on.
fn ranges_by_line<'a>(version: &ListVersion<'a>) -> HashMap<usize, &'a str> {
    let mut by_line = HashMap::new();
    for range in version.index.references.iter().filter(|it| it.is_in_range() && it.names_task()) {
        let start = range.place.span.start();
        by_line.entry(version.line_at(start)).or_insert_with(|| &version.text[start..lines::end(version.text, start)]);
    }
    by_line
}

/// The words of a line that could be an id. `T-7` gives itself and both its parts, because `T7-T9` is two ids.
fn words_of(line: &str) -> impl Iterator<Item = &str> {
    let words = line.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '.' | '-'));
    words.flat_map(|word| word.split('-').chain([word])).flat_map(|word| word.split("..")).map(without_extension)
}

/// `T7` for `T7.py`, and for a `T7.` that ends a sentence.
fn without_extension(word: &str) -> &str {
    match word.rsplit_once('.') {
        Some((stem, end)) if end.len() != 1 && end.bytes().all(|byte| byte.is_ascii_alphabetic()) => stem,
        _ => word,
    }
}
