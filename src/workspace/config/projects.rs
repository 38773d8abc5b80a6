//! The configuration of each project that a command works on. Each is loaded once.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Config, NamedConfig};
use crate::model::error::Error;
use crate::model::snapshot::Snapshot;

#[derive(Clone, Default)]
pub struct Configs {
    /// The file that replaces each project's own.
    pub named: Option<NamedConfig>,
    /// Files outside any project share the configuration under `None`.
    by_project: HashMap<Option<PathBuf>, Arc<Config>>,
    /// Why a project's configuration could not be loaded. That project has the default one.
    errors: HashMap<Option<PathBuf>, Error>,
}

impl Configs {
    pub fn new(named: Option<NamedConfig>) -> Configs {
        Configs { named, ..Configs::default() }
    }

    pub fn load(&mut self, snapshot: &dyn Snapshot, project: Option<&Path>) -> Arc<Config> {
        let key = project.map(PathBuf::from);
        if let Some(known) = self.by_project.get(&key) {
            return known.clone();
        }
        let config = Arc::new(Config::load(snapshot, project, self.named.as_ref()).unwrap_or_else(|error| {
            self.errors.insert(key.clone(), error);
            Config::default_for(project)
        }));
        self.by_project.insert(key, config.clone());
        config
    }

    pub fn get(&self, project: &Option<PathBuf>) -> Option<&Config> {
        self.by_project.get(project).map(Arc::as_ref)
    }

    pub fn error_of(&self, project: Option<&Path>) -> Option<&Error> {
        self.errors.get(&project.map(PathBuf::from))
    }

    pub fn all(&self) -> impl Iterator<Item = &Config> {
        self.by_project.values().map(Arc::as_ref)
    }

    /// What an earlier version of the files starts with. Only a project that has no configuration now loads its own.
    pub fn for_base(&self) -> Configs {
        let mut configs = self.clone();
        configs.by_project.retain(|_, config| config.source.is_some());
        configs
    }
}
