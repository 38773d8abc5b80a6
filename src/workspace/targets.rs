//! The paths that a command was given.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::Workspace;
use super::config::{Configs, NamedConfig};
use super::select::{Selection, Selector};
use super::skipped;
use crate::formats::{self, Kind, Member, checklist};
use crate::model::error::{Error, Result, bail};
use crate::model::snapshot::{FileKind, Snapshot};
use crate::store::overlay::Overlay;
use crate::text::{paths, words};

pub struct Targets<'a> {
    workspace: &'a Workspace,
    /// If empty, the nearest project is used.
    pub paths: Vec<PathBuf>,
    kind: Option<&'static Kind>,
    config: Option<NamedConfig>,
    /// The path under which standard input is checked.
    stdin: PathBuf,
}

impl<'a> Targets<'a> {
    pub fn new(workspace: &'a Workspace, named: &[PathBuf], kind: Option<&'static Kind>) -> Self {
        let absolute =
            |path: &PathBuf| workspace.absolute(if path.as_os_str() == "-" { Path::new(paths::STDIN) } else { path });
        let stdin = workspace.absolute(paths::STDIN);
        Targets { workspace, paths: named.iter().map(absolute).collect(), kind, config: None, stdin }
    }

    /// Lets standard input stand for the file at `path`, whether or not `-` is among the paths.
    pub fn with_stdin_as(mut self, path: Option<&Path>) -> Self {
        if let Some(path) = path {
            self.paths.retain(|named| *named != self.stdin);
            self.stdin = self.workspace.absolute_in_git(path);
            self.paths.push(self.stdin.clone());
        }
        self
    }

    /// `config` is the file given with `--config`, which may name more lists.
    pub fn with_config(self, config: Option<&Path>) -> Self {
        Targets { config: config.map(|path| self.workspace.named_config(path)), ..self }
    }

    /// The project that the first path is in, or else its folder.
    pub fn first_project(&self) -> Result<PathBuf> {
        let first = self.paths.first().unwrap_or(&self.workspace.folder);
        self.workspace.project_root(first.ancestors().find(|path| self.workspace.files.is_folder(path)))
    }

    /// Standard input and the pipes that are named. These can be read only once, and never written.
    pub fn streams(&self) -> impl Iterator<Item = &PathBuf> {
        self.paths
            .iter()
            .filter(|path| **path == self.stdin || self.workspace.files.kind(path) == Some(FileKind::Other))
    }

    /// Reads each stream, and adds its content to `below` as a file.
    pub fn with_streams<'b>(&self, below: &'b dyn Snapshot) -> Result<Overlay<'b>> {
        let mut files = BTreeMap::new();
        for path in self.streams() {
            if !files.contains_key(path) {
                let bytes =
                    if *path == self.stdin { (self.workspace.read_stdin)() } else { self.workspace.files.bytes(path) };
                files.insert(path.clone(), Some(bytes.map_err(Error::file("read", path))?));
            }
        }
        Ok(Overlay { below, files })
    }

    pub fn select(&self, snapshot: &dyn Snapshot, may_be_absent: impl Fn(&Path) -> bool) -> Result<Selection> {
        self.select_with(Selector::new(snapshot), false, may_be_absent)
    }

    /// If no path was given and there is no nearest project, `searches_below` selects the projects further down.
    /// `may_be_absent` says which named paths need not exist in the snapshot.
    pub fn select_with(
        &self,
        selector: Selector,
        searches_below: bool,
        may_be_absent: impl Fn(&Path) -> bool,
    ) -> Result<Selection> {
        let (mut selector, folder) = (selector.with_configs(Configs::new(self.config.clone())), &self.workspace.folder);
        let paths = if !self.paths.is_empty() {
            selector = selector.near(self.paths.iter().collect());
            &self.paths[..]
        } else if selector.nearest_project(folder).is_none() && searches_below {
            std::slice::from_ref(folder)
        } else {
            &[]
        };
        for path in paths {
            if !may_be_absent(path) || selector.snapshot.kind(path).is_some() {
                selector.path(path, self.kind)?;
            }
        }
        Ok(selector.finish())
    }

    /// The files and folders of the plan that `--plan` names, by its path or else by its name.
    pub fn paths_of_plan(&self, name: &Path) -> Result<Vec<PathBuf>> {
        let path = self.workspace.absolute(name);
        let selection = self.select(self.workspace.files, |_| false)?;
        let plans = Vec::from_iter(selection.members().filter(|member| member.kind.has_tasks));
        if plans.iter().any(|plan| plan.path.starts_with(&path)) {
            return Ok(vec![path]);
        }
        let lists = skipped::expected_plans(&selection, self.workspace.files);
        let mut found = BTreeSet::from_iter(lists.iter().filter(|plan| plan.ends_with(name)).cloned());
        found.extend(plans.into_iter().filter_map(|plan| named_path(plan, name)).map(PathBuf::from));
        if found.is_empty() && self.workspace.files.kind(&path).is_none() {
            bail!("--plan: no plan has the path or name `{}`", name.display());
        }
        Ok(if found.is_empty() { vec![path] } else { found.into_iter().collect() })
    }

    pub fn nothing_found(&self) -> String {
        let named = words::list(self.paths.iter().map(|path| format!("`{}`", self.workspace.display_path(path))), "or");
        match self.paths.is_empty() {
            true => "no project with plan or progress files is at or above this folder".into(),
            false => format!("no plan or progress files are in {named}"),
        }
    }
}

/// The path that `--plan NAME` stands for, if NAME is that of this file with tasks, its folder or its OpenSpec change.
pub fn named_path<'m>(plan: &'m Member, name: &Path) -> Option<&'m Path> {
    if Path::new(paths::stem(&plan.path)) == name || paths::parent(&plan.path).ends_with(name) {
        return Some(formats::path_of_plan(plan));
    }
    checklist::change_around(&plan.path).filter(|change| change.ends_with(name))
}
