//! Finds the copy of one of our files in another worktree, and in the merge base.

use std::path::{Path, PathBuf};

use super::other_worktree::{OtherWorktree, read_regular_file};
use crate::formats::File;
use crate::model::index::Index;
use crate::model::snapshot::Snapshot;
use crate::store::git::MergeBase;
use crate::syntax::{Fidelity, Syntax};
use crate::text::paths;
use crate::workspace::check::Checker;

/// Our copy of a file with tasks.
pub struct OurFile<'a> {
    checker: &'a Checker<'a>,
    file: &'a File<'a>,
    pub list: Index,
}

pub struct TheirCopy {
    /// Where it is, as a path of our worktree.
    pub path: PathBuf,
    pub list: Index,
}

/// What another version of a plan's file holds.
#[derive(PartialEq)]
enum Content {
    OurPlan,
    /// Our plan under another title, or a new plan that has most of our tasks.
    Retitled,
    AnotherPlan,
}

impl<'a> OurFile<'a> {
    pub fn new(checker: &'a Checker<'a>, file: &'a File<'a>) -> Option<OurFile<'a>> {
        Some(OurFile { checker, file, list: file.index()? })
    }

    /// Empty if that worktree does not have our plan. If its file is damaged, its branch's copy is given too.
    pub fn copies_in(&self, worktree: OtherWorktree) -> Vec<TheirCopy> {
        let path = self.path_in(worktree);
        let on_disk = self.parse(worktree.read(&path));
        if on_disk.is_none()
            && let Some(archived) = self.archived_in(worktree, &path)
        {
            return vec![archived];
        }
        // A conflict, a sparse checkout or an unclosed code fence may hide a task that was claimed in a commit.
        let is_whole = on_disk.as_ref().is_some_and(|list| !list.tasks.is_empty() && !list.has_unread_tasks);
        let committed = if is_whole { None } else { self.parse(worktree.read_committed(&path)) };
        on_disk.into_iter().chain(committed).filter_map(|list| self.our_plan_in(worktree, path.clone(), list)).collect()
    }

    /// `list` if it is our plan, or else our plan in the worktree's archive.
    fn our_plan_in(&self, worktree: OtherWorktree, path: PathBuf, list: Index) -> Option<TheirCopy> {
        let content = self.content_of(&list, &path, |path| worktree.has(path));
        let copy = TheirCopy { path, list };
        match content {
            Content::OurPlan => Some(copy),
            Content::Retitled => self.archived_in(worktree, &copy.path).or(Some(copy)),
            Content::AnotherPlan => self.archived_in(worktree, &copy.path),
        }
    }

    /// None if the merge base does not have our plan.
    pub fn copy_in_base(&self, base: &MergeBase) -> Option<Index> {
        let path = self.path_in_base(base)?;
        let list = self.parse(read_regular_file(&base.files, path))?;
        if self.content_of(&list, path, |path| base.files.kind(path).is_some()) == Content::AnotherPlan {
            return None;
        }
        Some(list)
    }

    /// Where the worktree has our file, or had it last. Either side may have moved it since the merge base.
    fn path_in(&self, worktree: OtherWorktree) -> PathBuf {
        let our_path = self.file.path();
        if worktree.has(our_path) {
            return our_path.into();
        }
        let Some(old_path) = worktree.base().and_then(|base| self.path_in_base(base)) else { return our_path.into() };
        if worktree.has(old_path) {
            return old_path.into();
        }
        worktree.new_path(old_path).unwrap_or(old_path).into()
    }

    fn path_in_base<'p>(&'p self, base: &'p MergeBase) -> Option<&'p Path> {
        let our_path = self.file.path();
        if base.files.kind(our_path).is_some() {
            return Some(our_path);
        }
        base.old_path(our_path)
    }

    /// Our plan among those that the worktree has archived and we have not. `path` is where it was before.
    ///
    /// Git does not report these moves while the archived file is untracked, or if every line was ticked on the way.
    fn archived_in(&self, worktree: OtherWorktree, path: &Path) -> Option<TheirCopy> {
        for archived in self.archived_files(worktree, path) {
            if self.is_here(&archived, path) {
                continue;
            }
            let Some(list) = self.parse(worktree.read(&archived)) else { continue };
            if self.content_of(&list, path, |path| worktree.has(path)) == Content::OurPlan {
                return Some(TheirCopy { path: archived, list });
            }
        }
        None
    }

    fn archived_files(&self, worktree: OtherWorktree, path: &Path) -> Vec<PathBuf> {
        if self.is_markdown() {
            let mut lists = worktree.archived_changes(paths::parent(path));
            for list in &mut lists {
                list.push(paths::name(path));
            }
            // An earlier change of the same name does not count, even if we have deleted it from the archive.
            lists.retain(|list| worktree.base().is_none_or(|base| base.files.kind(list).is_none()));
            return lists;
        }
        match self.project_around(path) {
            Some(project) => worktree.archived_plans(self.file.kind, project),
            None => Vec::new(),
        }
    }

    /// Whether our project has a file of another version of the project, in which our file is at `path`.
    fn is_here(&self, their_file: &Path, path: &Path) -> bool {
        let Some(our_project) = &self.checker.job.roots.project else { return false };
        let inner = self.project_around(path).and_then(|project| their_file.strip_prefix(project).ok());
        inner.is_some_and(|inner| self.checker.workspace.files.kind(&our_project.join(inner)).is_some())
    }

    /// The project's folder in a version that has our file at `path`. It differs from ours if one side has moved it.
    fn project_around<'p>(&'p self, path: &'p Path) -> Option<&'p Path> {
        let our_project = self.checker.job.roots.project.as_deref()?;
        let inner = self.file.path().strip_prefix(our_project).ok()?;
        if !path.ends_with(inner) {
            return Some(our_project);
        }
        path.ancestors().nth(inner.components().count())
    }

    /// None if there is no file, or it does not parse.
    fn parse(&self, bytes: Option<Vec<u8>>) -> Option<Index> {
        let (file, _) = self.checker.config.read(0, self.file.member, bytes?);
        if !file.document.is_readable() || file.document.fidelity() == Fidelity::Lossy {
            return None;
        }
        file.index()
    }

    /// `is_there` tells whether the worktree or commit that has `other` at `path` has some other file.
    fn content_of(&self, other: &Index, path: &Path, is_there: impl Fn(&Path) -> bool) -> Content {
        // A Markdown list is identified by its path, whatever its heading says.
        if self.is_markdown() {
            return Content::OurPlan;
        }
        if other.replaces(&self.list) || self.is_another_run(other, path, is_there) {
            return Content::AnotherPlan;
        }
        if other.has_title_of(&self.list) { Content::OurPlan } else { Content::Retitled }
    }

    /// A plan that is run again, such as that of a release, has the same tasks each time. Two runs differ in the plan
    /// that they follow, and the earlier run's worktree has not archived that plan yet.
    fn is_another_run(&self, other: &Index, path: &Path, is_there: impl Fn(&Path) -> bool) -> bool {
        if self.list.predecessor == other.predecessor {
            return false;
        }
        let Some(project) = self.project_around(path) else { return false };
        for predecessor in self.list.predecessor.iter().chain(&other.predecessor) {
            let archived = project.join(predecessor);
            if self.is_here(&archived, path) != is_there(&archived) {
                return true;
            }
        }
        false
    }

    fn is_markdown(&self) -> bool {
        self.file.kind.syntax == Syntax::Markdown
    }
}
