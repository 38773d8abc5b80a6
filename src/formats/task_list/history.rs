//! The rules that compare a list with its version in the base: lost tasks, undone ticks and `done-without-file`.

use std::collections::HashSet;

use super::named_files::{file_in, split_words};
use super::{Dialect, MarkdownList, name};
use crate::finding::{Condition, Finding, Rule};
use crate::formats::losses::{self, ListHistory};
use crate::formats::{BaseFile, Context, File, stale_references};
use crate::model::graph::State;
use crate::model::index::{Index, ReferenceKind, Symbol, SymbolKind};
use crate::model::matching::Matching;
use crate::syntax::checklist::TaskLine;
use crate::text::words::{self, quoted};

/// After a task with one of these verbs, the file that it names is expected to be gone.
#[rustfmt::skip]
const REMOVING_VERBS: [&str; 22] = [
    "remove", "removes", "removed", "removing", "removal", "delete", "deletes", "deleted", "deleting", "deletion",
    "drop", "drops", "dropped", "dropping", "rename", "renames", "renamed", "renaming", "move", "moves", "moved", "moving",
];
/// The same verbs in Chinese and Japanese.
const CJK_REMOVING_VERBS: [&str; 6] = ["删除", "移除", "重命名", "移动", "削除", "移動"];

/// Each file takes several system calls to look for. A line with more is a listing, and not a task that writes them.
const MAX_FILES_OF_TASK: usize = 100;

/// One version of a list and of the files that are read with it.
struct Version<'a> {
    list: MarkdownList<'a>,
    index: Index,
}

impl<'a> Version<'a> {
    /// None if that version has no list, or its list cannot be read.
    fn read<D: Dialect>(files: &'a [BaseFile<'a>]) -> Option<Self> {
        let files: Vec<&File> = files.iter().map(|file| &**file).collect();
        let list = D::read(files.iter().find(|file| file.kind.has_tasks && file.document.is_readable())?);
        let (index, _) = super::read_index::<D>(Some(&list), &files);
        Some(Version { list, index })
    }
}

pub fn check<D: Dialect>(context: &Context, list: &MarkdownList, now: &Index, findings: &mut Vec<Finding>) {
    if context.base.is_empty() || !list.file.document.is_readable() {
        return;
    }
    let fork = Version::read::<D>(&context.base.fork);
    let tip = context.base.tip.as_deref().and_then(Version::read::<D>);
    let before_tip = Version::read::<D>(&context.base.before_tip);

    // Once a list gets its first id, boxes without one stop counting as tasks. They are not lost.
    let [base, theirs, ancestor] = [&fork, &tip, &before_tip].map(|version| {
        let version = version.as_ref().filter(|old| old.list.checklist.is_numbered || !list.checklist.is_numbered);
        version.map(|old| &old.index)
    });
    let none = Index::default();
    let merge = match theirs {
        Some(theirs) if context.base.is_merging => {
            Some(losses::Incoming { ancestor: ancestor.unwrap_or(&none), theirs })
        }
        _ => None,
    };
    let history = ListHistory { now, base: base.unwrap_or(&none), merge };
    let uncounted = Uncounted::of(list);
    let parents = history.parents();
    let (_, base_to_now) = &parents[0];
    findings.extend(losses::of_tasks(&history, base_to_now, list.file.document.start(), |task| uncounted.has(task)));
    stale_references::check(&parents, now, &list.file.document, findings);

    if let Some(fork) = &fork {
        findings.extend(wiped_requirements(context, &fork.index, now, list));
        if D::NAMES_FILES {
            let fork = (fork, if base.is_some() { Some(base_to_now) } else { None });
            findings.extend(done_without_file(list, now, [fork].into_iter().chain(tip.iter().map(|tip| (tip, None)))));
        }
    }
}

/// The lines of a list that hold a task, but are not counted as one.
struct Uncounted<'l, 'a> {
    list: &'l MarkdownList<'a>,
    /// Striking a task through is the way to drop it on purpose.
    struck: HashSet<&'a str>,
    /// The names of the tasks whose box is damaged. Those are reported as `unread-task`.
    damaged: HashSet<&'a str>,
}

impl<'l, 'a> Uncounted<'l, 'a> {
    fn of(list: &'l MarkdownList<'a>) -> Self {
        let struck = list.checklist.struck.iter().map(|id| (list.id_key)(id)).collect();
        let damaged = list.unread.iter().filter_map(|line| Some(line.damaged_box?.text)).collect();
        Uncounted { list, struck, damaged }
    }

    fn has(&self, task: &Symbol) -> bool {
        self.struck.contains((self.list.id_key)(&task.id))
            || self.list.graph.is_unread(&task.id)
            || self.damaged.contains(task.name.as_str())
    }
}

/// Reports a spec that has lost all its requirements while the tasks still cite them.
fn wiped_requirements(context: &Context, base: &Index, now: &Index, list: &MarkdownList) -> Option<Finding> {
    if !now.requirements.is_empty() || context.files.iter().any(|file| !file.document.is_readable()) {
        return None;
    }
    let old_citations = base.references.iter().filter(|it| it.kind == ReferenceKind::Citation && it.target.is_some());
    let defined: HashSet<&str> = old_citations.map(|citation| citation.written.as_str()).collect();
    let citation =
        now.references.iter().find(|it| it.kind == ReferenceKind::Citation && defined.contains(&*it.written))?;
    let count = base.requirements.iter().filter(|requirement| requirement.kind != SymbolKind::Group).count();
    let message = format!("the base defines {}, but no file defines any now", words::plural(count, "requirement"));
    let file = context.files.iter().find(|file| !file.kind.has_tasks).unwrap_or(list.file);
    Some(
        losses::wiped(file.document.start(), message).related(citation.place, "still cited here").field("requirements"),
    )
}

/// Reports the open tasks of an archived list. If one branch archives a list and another adds a task to it, git merges
/// that task into the archived file. Each such task gets its own finding,
/// so that an old one does not hide a new one under `--only-new`.
pub fn unfinished_in_archive<D: Dialect>(context: &Context, list: &MarkdownList) -> Vec<Finding> {
    let mut earlier = context.base.fork.iter().chain(context.base.tip.iter().flatten());
    let was_archived = earlier
        .any(|file| D::ARCHIVE.is_some_and(|archive| file.path().ancestors().any(|folder| folder.ends_with(archive))));
    let tasks = list.graph.indices().map(|task| list.graph.task(task));
    let open = Vec::from_iter(tasks.filter(|task| task.state != State::Complete));
    if context.snapshots.is_some() && !was_archived {
        let Some(first) = open.first() else { return Vec::new() };
        let message = format!("this change was archived with {}", words::plural(open.len(), "open task"));
        let help = "finish them, or move them to an open change";
        return vec![Finding::new(Rule::UnfinishedTasks, first.place, message).help(help).field("status")];
    }
    let mut findings = Vec::new();
    for task in open {
        let message =
            format!("task {} ({}) is {}, but its change is archived", task.id, quoted(&task.name), task.status);
        let finding = Finding::new(Rule::UnfinishedTasks, task.place, message).help("move the task to an open change");
        findings.push(finding.subject(&*task.id).field("status"));
    }
    findings
}

/// Reports each task that was just ticked, if none of the files that it names exists. A tick that any of the `earlier`
/// versions has is old, and is never checked. A version comes with the matching of its tasks, if that is known already.
fn done_without_file<'v, 'a: 'v>(
    list: &MarkdownList,
    now: &Index,
    earlier: impl Iterator<Item = (&'v Version<'a>, Option<&'v Matching>)>,
) -> Vec<Finding> {
    let tasks = list.checklist.tasks.iter().enumerate();
    let mut ticked: Vec<_> = tasks.filter(|(_, task)| task.is_done() && task.text.contains('/')).collect();
    for (old, to_now) in earlier {
        let old_tasks = &old.list.checklist.tasks;
        let same_text: HashSet<&str> = old_tasks.iter().filter(|task| task.is_done()).map(|task| task.text).collect();
        let uncounted = Uncounted::of(&old.list);
        ticked.retain(|&(position, task)| !same_text.contains(task.text) && !uncounted.has(&now.tasks[position]));
        if !ticked.is_empty() {
            let in_old = to_now.cloned().unwrap_or_else(|| Index::compare(&old.index, now)).in_old;
            ticked.retain(|&(position, _)| in_old[position].likeliest().is_none_or(|old| !old_tasks[old].is_done()));
        }
    }
    ticked.into_iter().filter_map(|(_, task)| missing_files(list, task)).collect()
}

/// A rule cannot look at the disk, so the finding has a condition, which the workspace tests.
fn missing_files(list: &MarkdownList, task: &TaskLine) -> Option<Finding> {
    let mut files: Vec<&str> = split_words(task.text).filter_map(file_in).collect();
    if files.is_empty() || files.len() > MAX_FILES_OF_TASK || removes_files(task.text) {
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

/// Whether a task says that it removes or moves something. A verb in a path, as in `src/move/mod.rs`, does not count.
fn removes_files(text: &str) -> bool {
    let other_words = split_words(text).filter(|word| file_in(word).is_none());
    for word in other_words.flat_map(|word| word.split('/')) {
        let word = word.trim_matches(|c: char| !c.is_alphanumeric());
        if REMOVING_VERBS.iter().any(|verb| verb.eq_ignore_ascii_case(word)) {
            return true;
        }
    }
    CJK_REMOVING_VERBS.iter().any(|verb| text.contains(verb))
}
