//! The rules that compare a list with its version in the base: lost tasks, undone ticks and `done-without-file`.

use std::collections::HashSet;

use super::task_ids::is_one_of;
use super::{Dialect, MarkdownList, name};
use crate::finding::{Condition, Finding, Rule};
use crate::formats::losses::{self, ListHistory, ListKind, ListedTask};
use crate::formats::{BaseFile, Context, Member, Unit};
use crate::model::graph::Task;
use crate::model::matching::{Identity, Matching};
use crate::model::snapshot::Snapshot;
use crate::syntax::checklist::TaskLine;
use crate::syntax::page::{self, Page};
use crate::text::words::{self, quoted};

/// After a task with one of these verbs, the file that it names is expected to be gone.
const REMOVING_VERBS: &str = "remove removes removed removing removal delete deletes deleted deleting deletion \
                              drop drops dropped dropping rename renames renamed renaming move moves moved moving";
/// The same verbs in Chinese and Japanese.
const CJK_REMOVING_VERBS: [&str; 6] = ["删除", "移除", "重命名", "移动", "削除", "移動"];
/// A path with one of these stands for a file whose name is not known yet, such as `migrations/NNN_add_index.sql`.
const NAME_PLACEHOLDERS: [&str; 4] = ["XXX", "xxx", "NNN", "YYYY"];
const MAX_EXTENSION_LENGTH: usize = 10;

/// A list is compared only with the one at its own path, so a whole spec may be moved or deleted.
pub fn base_members(unit: &Unit, revision: &dyn Snapshot) -> Vec<Member> {
    let lists = unit.members.iter().filter(|member| member.kind.has_tasks);
    lists.filter(|member| revision.kind(&member.path).is_some()).cloned().collect()
}

pub fn check<D: Dialect>(context: &Context, list: &MarkdownList) -> Vec<Finding> {
    if context.base.is_empty() || !list.file.document.is_readable() {
        return Vec::new();
    }
    // Striking a task through is the way to drop it on purpose.
    let struck: HashSet<&str> = list.checklist.struck.iter().map(|id| (list.id_key)(id)).collect();
    // A task whose box is damaged is still there, and is reported as `unread-task`.
    let damaged = list.damaged_texts();
    let should_remain =
        |line: &TaskLine| !struck.contains((list.id_key)(&line.id)) && !damaged.contains(line.checkbox.text);
    let history = ListHistory::new(comparable(list, |_| true), context.base, |files| {
        let old = D::read(files.first()?);
        // Once a list gets its first id, boxes without one stop counting as tasks. They are not lost.
        let is_comparable = old.checklist.is_numbered || !list.checklist.is_numbered;
        is_comparable.then(|| comparable(&old, should_remain))
    });
    let mut findings = losses::of_tasks(&history, ListKind::Checkboxes, list.file.document.start());
    findings.extend(new_ticks::<D>(context, list));
    findings
}

/// Checks the boxes that were ticked since the base, if the base has the list and it can be read there.
fn new_ticks<D: Dialect>(context: &Context, list: &MarkdownList) -> Vec<Finding> {
    let Some(BaseFile::Changed(base)) = context.base.fork.first() else { return Vec::new() };
    let other_side = context.base.tip.iter().flatten().map(|version| &**version);
    let earlier: Vec<MarkdownList> = [base].into_iter().chain(other_side).map(D::read).collect();
    if earlier.iter().all(|old| old.file.document.is_readable()) {
        done_without_file(list, &earlier)
    } else {
        Vec::new()
    }
}

fn title<'a>(page: &Page<'a>) -> Option<&'a str> {
    page.lines.iter().find_map(|line| page::heading(line)).filter(|&(level, _)| level == 1).map(|(_, title)| title)
}

/// The tasks for which `is_selected` is true, in the form in which versions of any plan are compared.
pub fn comparable<'a>(list: &MarkdownList<'a>, is_selected: impl Fn(&TaskLine) -> bool) -> losses::TaskList<'a> {
    let listed = list.graph.indices().filter(|&task| is_selected(list.line_of(task))).map(|index| {
        let Task { id, name, state, place, .. } = list.graph.task(index);
        (ListedTask { subject: id.to_string(), name: name.clone(), state: *state, place: *place }, list.identity(index))
    });
    losses::TaskList::new(title(&list.checklist.page).unwrap_or_default(), listed)
}

/// Reports each task that was just ticked, if none of the files that it names exists. `earlier` are the versions of the
/// list in the base. A tick that any of them has is old, and is never checked.
fn done_without_file(list: &MarkdownList, earlier: &[MarkdownList]) -> Vec<Finding> {
    let tasks = list.checklist.tasks.iter().enumerate();
    let mut ticked: Vec<_> = tasks.filter(|(_, task)| task.is_done() && task.text.contains('/')).collect();
    for old in earlier {
        let old_tasks = &old.checklist.tasks;
        let same_text: HashSet<&str> = old_tasks.iter().filter(|task| task.is_done()).map(|task| task.text).collect();
        let damaged = old.damaged_texts();
        let was_unread = |task: &TaskLine| old.graph.is_unread(&task.id) || damaged.contains(task.checkbox.text);
        ticked.retain(|(_, task)| !same_text.contains(task.text) && !was_unread(task));
        if !ticked.is_empty() {
            let matching = Matching::new(&identities(old), &identities(list));
            ticked.retain(|&(index, _)| matching.in_old[index].likeliest().is_none_or(|old| !old_tasks[old].is_done()));
        }
    }
    ticked.into_iter().filter_map(|(_, task)| missing_files(list, task)).collect()
}

fn identities<'a>(list: &MarkdownList<'a>) -> Vec<Identity<'a>> {
    list.checklist.tasks.iter().map(|task| Identity::new(task.text).with_id(list.key_of(task))).collect()
}

/// A rule cannot look at the disk, so the finding has a condition, which the workspace tests.
fn missing_files(list: &MarkdownList, task: &TaskLine) -> Option<Finding> {
    let mut files: Vec<&str> = split_words(task.text).filter_map(file_in).collect();
    if files.is_empty() || removes_files(task.text) {
        return None;
    }
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(*file));
    let missing = match files[..] {
        [file] => format!("{} does not exist", quoted(file)),
        _ => format!("none of {} exists", words::list(files.iter().map(|file| quoted(file)), "and")),
    };
    let finding =
        Finding::new(Rule::DoneWithoutFile, list.place_of(files[0]), format!("{} is done, but {missing}", name(task)));
    let finding = finding.help("do the work, correct the path, or reopen the task").subject(&*task.id).field("file");
    Some(finding.only_if(Condition::FilesMissing(files.into_iter().map(Into::into).collect())))
}

/// Chinese and Japanese put no spaces around a path, so their characters also end a word.
fn split_words(text: &str) -> impl Iterator<Item = &str> {
    let ends_word = |c: char| c.is_whitespace() || matches!(c, '`' | '"' | '\'' | ';' | '|') || c >= '\u{2000}';
    text.split(ends_word).flat_map(|word| word.split("](")).filter(|word| !word.is_empty())
}

/// Whether a task says that it removes or moves something. A verb in a path, as in `src/move/mod.rs`, does not count.
fn removes_files(text: &str) -> bool {
    let other_words = split_words(text).filter(|word| file_in(word).is_none()).flat_map(|word| word.split('/'));
    let mut other_words = other_words.map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
    other_words.any(|word| is_one_of(REMOVING_VERBS, word)) || CJK_REMOVING_VERBS.iter().any(|verb| text.contains(verb))
}

/// The relative path in a word, without the punctuation around it and a line number after it.
fn file_in(word: &str) -> Option<&str> {
    let word = word.strip_prefix("**").filter(|bold| !bold.starts_with('/')).unwrap_or(word);
    let word = word.trim_end_matches(['.', ',', ':', ')', ']', '*', '!', '?']);
    let is_pattern = word.contains(['*', '{', '}', '<', '>', '$', '%', '=', '?', ','])
        || word.contains("...")
        || NAME_PLACEHOLDERS.iter().any(|placeholder| word.contains(placeholder));
    if is_pattern || word.contains("://") {
        return None;
    }
    // In `(app)/page.tsx` the bracket is part of the path, and in `(see/this.md` it is not.
    let is_unpaired = |open, close| word.starts_with(open) && !word.contains(close);
    let word = if is_unpaired('(', ')') || is_unpaired('[', ']') { &word[1..] } else { word };
    let path = word.split([':', '#']).next()?.trim_start_matches("./");
    let (first_folder, _) = path.split_once('/')?;
    let (_, extension) = path.rsplit_once('/')?.1.rsplit_once('.')?;
    let is_relative = !first_folder.is_empty() && !first_folder.starts_with(['~', '@']);
    // `example.com/a.json` is an address, and `a.go/b.go`, `.yml/.yaml` and `React/Next.js` each name two things.
    let is_not_a_folder =
        first_folder.rsplit_once('.').is_some_and(|(stem, end)| !stem.is_empty() && is_extension(end));
    let is_two_products = extension == "js" && path.split('/').all(|part| part.starts_with(char::is_uppercase));
    let is_two_extensions = path.split('/').all(|part| part.strip_prefix('.').is_some_and(is_extension));
    (is_relative && !is_two_extensions && is_extension(extension) && !is_not_a_folder && !is_two_products)
        .then_some(path)
}

/// This leaves out `1.0/2.0`, and Go's `pkg/client.New`.
fn is_extension(text: &str) -> bool {
    text.len() <= MAX_EXTENSION_LENGTH
        && text.starts_with(|c: char| c.is_ascii_lowercase())
        && text.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
}
