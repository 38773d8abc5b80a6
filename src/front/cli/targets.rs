//! The paths that a command was given.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use crate::formats::Kind;
use crate::model::error::{Error, Result};
use crate::model::snapshot::Snapshot;
use crate::store::disk::read_bounded;
use crate::store::overlay::Overlay;
use crate::text::paths;
use crate::workspace::select::{Selection, Selector};

pub struct Targets {
    /// With none, the nearest project is meant.
    pub paths: Vec<PathBuf>,
    pub kind: Option<&'static Kind>,
}

impl Targets {
    pub fn new(named: &[PathBuf], kind: Option<&'static Kind>) -> Targets {
        let absolute =
            |path: &PathBuf| paths::absolute(if path.as_os_str() == "-" { Path::new(paths::STDIN) } else { path });
        Targets { paths: named.iter().map(absolute).collect(), kind }
    }

    pub fn stdin(&self) -> Option<&PathBuf> {
        self.paths.iter().find(|path| path.ends_with(paths::STDIN))
    }

    /// `below` with standard input as one more file, if it is named.
    pub fn with_stdin<'a>(&self, below: &'a dyn Snapshot) -> Result<Overlay<'a>> {
        let read =
            |path: &PathBuf| Ok((path.clone(), read_bounded(io::stdin(), 0).map_err(Error::file("read", path))?));
        Ok(Overlay { below, files: self.stdin().map(read).into_iter().collect::<Result<HashMap<_, _>>>()? })
    }

    /// `may_be_absent` tells the named paths that need not be in the snapshot.
    pub fn select(&self, snapshot: &dyn Snapshot, may_be_absent: impl Fn(&Path) -> bool) -> Result<Selection> {
        let mut selector = Selector::new(snapshot);
        if self.paths.is_empty() {
            selector.nearest_project(paths::working_directory())?;
        }
        for path in self.paths.iter().filter(|path| !may_be_absent(path) || snapshot.kind(path).is_some()) {
            selector.path(path, self.kind)?;
        }
        Ok(selector.finish())
    }

    pub fn nothing_found(&self) -> String {
        match &self.paths[..] {
            [] => "no project with plan or progress files is at or above this folder".into(),
            named => format!(
                "no plan or progress files are in {}",
                crate::text::words::list(named.iter().map(|path| paths::shown(path)), "or")
            ),
        }
    }
}
