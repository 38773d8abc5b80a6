//! `init --merge-driver`: makes git hand a project's plans, logs and task lists to `agentera merge`.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};

use crate::formats::merging::FilesToCome;
use crate::formats::{self};
use crate::model::error::{Error, Result};
use crate::model::snapshot::Snapshot;
use crate::store::git::Repository;
use crate::store::overlay::Overlay;
use crate::store::writer::FileChange;
use crate::text::{lines, paths};
use crate::workspace::select::{Job, Selector};
use crate::workspace::{Workspace, config};

const ATTRIBUTES_FILE: &str = ".gitattributes";
const DRIVER_NAME: &str = "agentera";
const COMMAND_KEY: &str = "merge.agentera.driver";

/// A status above 1 means that agentera is missing or could not run. Git would then keep our side with no conflict
/// markers, so the command falls back on git's own merge.
const COMMAND: &str = "agentera merge --marker-size %L -- %O %A %B %P; status=$?; test $status -le 1 && exit $status; \
                       git merge-file --marker-size=%L -L ours -L base -L theirs %A %O %B";

pub struct DriverSetup {
    pub attributes: PathBuf,
    /// False if the attributes and git's configuration needed no change.
    pub is_new: bool,
    /// The driver's command, if it differs from [`COMMAND`] and was left as it is.
    pub kept_command: Option<String>,
    /// The files that the driver is meant for. Some may not exist yet.
    files: Vec<PathBuf>,
    repository: Repository,
}

impl DriverSetup {
    /// Writes git's configuration at once, and adds the edit of `.gitattributes` to the `changes` that `init` has planned.
    pub fn install(
        workspace: &Workspace,
        root: &Path,
        is_forced: bool,
        changes: &mut Vec<FileChange>,
    ) -> Result<DriverSetup> {
        let repository = Repository::required_by("--merge-driver", root)?;
        let (patterns, files) = patterns_and_files(root, &repository, &Overlay::after(workspace.files, changes))?;
        let attributes = root.join(ATTRIBUTES_FILE);
        let change = add_patterns(workspace.files, &attributes, &patterns)?;

        let kept_command = repository.setting(COMMAND_KEY)?.filter(|command| command != COMMAND && !is_forced);
        repository.configure("merge.agentera.name", "agentera's merge of plans, logs and task lists")?;
        let is_new = (kept_command.is_none() && repository.configure(COMMAND_KEY, COMMAND)?) || change.is_some();
        changes.extend(change);
        Ok(DriverSetup { attributes, is_new, kept_command, files, repository })
    }

    /// The files to which another line of git's attributes gives a different `merge`, each with that value. Git reads
    /// the attributes from the disk, so the changes must have been written.
    pub fn overridden_files(&self) -> Result<Vec<(&Path, String)>> {
        let values = self.repository.attribute("merge", &self.files)?;
        Ok(self.files.iter().map(PathBuf::as_path).zip(values).filter(|(_, value)| value != DRIVER_NAME).collect())
    }
}

/// The `.gitattributes` patterns for the projects at and below `root`, and the files that they are meant to match.
fn patterns_and_files(
    root: &Path,
    repository: &Repository,
    snapshot: &dyn Snapshot,
) -> Result<(Vec<String>, Vec<PathBuf>)> {
    let mut selector = Selector::new(snapshot);
    selector.path(root, None)?;
    let selection = selector.finish();

    let (mut patterns, mut all_files) = (Vec::new(), Vec::new());
    // A submodule has attributes and a configuration of its own.
    for project in selection.projects().into_iter().filter(|it| Repository::around(it).as_ref() == Some(repository)) {
        let is_in_project = |job: &&Job| job.unit.project.as_deref() == Some(project);
        let members = selection.jobs.iter().filter(is_in_project).flat_map(|job| &job.unit.members);
        let FilesToCome { paths: later, globs } = files_to_come(project, snapshot)?;
        let mergeable = members.filter(|member| member.kind.is_mergeable());
        let files: BTreeSet<PathBuf> = mergeable.map(|member| member.path.clone()).chain(later).collect();
        let compiled = globs.iter().filter_map(|glob| GlobBuilder::new(glob).literal_separator(true).build().ok());
        let covered = GlobSet::new(compiled).unwrap_or_default();

        let others = files.iter().filter(|file| !covered.is_match(paths::relative(file, project)));
        patterns.extend(others.map(|file| escaped(&paths::relative(file, root))));
        let folder = if project == root { String::new() } else { escaped(&paths::relative(project, root)) + "/" };
        patterns.extend(globs.iter().map(|glob| format!("{folder}{glob}")));
        all_files.extend(files);
    }
    // A project with nothing to merge yet is set up for the plan and the log that it may get.
    if patterns.is_empty() {
        patterns.extend(formats::own_files());
    }
    // A space would end the pattern.
    Ok((patterns.iter().map(|pattern| format!("/{}", pattern.replace(' ', "[[:space:]]"))).collect(), all_files))
}

fn files_to_come(project: &Path, snapshot: &dyn Snapshot) -> Result<FilesToCome> {
    let mut all = FilesToCome::default();
    for format in formats::ALL {
        if format.info().is_used_in(project, snapshot) {
            let files = format.files_to_come(project, snapshot)?;
            all.paths.extend(files.paths);
            all.globs.extend(files.globs);
        }
    }
    // Git's patterns have no `{a,b}`, so the lists of such a glob are named one by one.
    let settings = config::Config::load(snapshot, Some(project), None)?.task_lists;
    all.globs.extend(settings.iter().map(|setting| setting.glob_of_lists()).filter(|glob| !glob.contains('{')));
    Ok(all)
}

/// A pattern that matches only this path.
fn escaped(path: &str) -> String {
    path.replace('\\', r"\\").replace('*', r"\*").replace('?', r"\?").replace('[', r"\[")
}

/// Appends a line for each pattern that the file lacks. None if it has them all.
fn add_patterns(snapshot: &dyn Snapshot, path: &Path, patterns: &[String]) -> Result<Option<FileChange>> {
    let before = snapshot.has_file(path)?.then(|| snapshot.read(path)).transpose()?;
    let old_text = str::from_utf8(before.as_deref().unwrap_or_default());
    let old_text = old_text.map_err(|_| Error::about(path, "is not UTF-8, so it was left as it is"))?;
    let attribute = format!("merge={DRIVER_NAME}");
    let mut present = HashSet::new();
    for mut words in old_text.lines().map(str::split_whitespace) {
        let pattern = words.next().filter(|_| words.any(|word| word == attribute));
        present.extend(pattern.map(|pattern| pattern.trim_start_matches('/')));
    }

    let (mut text, line_break) = (old_text.to_owned(), lines::line_break(old_text));
    for pattern in patterns.iter().filter(|pattern| present.insert(&pattern[1..])) {
        let gap = if text.is_empty() || text.ends_with('\n') { "" } else { line_break };
        text.extend([gap, pattern, " ", &attribute, line_break]);
    }
    Ok((text != old_text).then(|| FileChange::new(paths::parent(path), path, before.clone(), Some(text.into()))))
}
