//! The tasks of a `tasks.md`.

use super::id;
use super::prose::Prose;
use crate::formats::task_list;
use crate::model::graph::{self, State};
use crate::syntax::Document;
use crate::syntax::checklist::{Checklist, Entry, Mark};
use crate::text::words::split_digits;

/// What a task says besides its id and its mark. Every text is a slice of the file.
pub struct Task<'a> {
    pub title: &'a str,
    pub is_parallel: bool,
    /// Its tags of the form `US2`.
    pub stories: Vec<&'a str>,
    pub requirements: Vec<&'a str>,
    /// The first and last id of each.
    pub dependencies: Vec<[&'a str; 2]>,
}

pub struct Tasks<'a> {
    pub list: Checklist<'a>,
    tasks: Vec<Task<'a>>,
}

impl<'a> Tasks<'a> {
    pub fn read(document: &'a Document) -> Tasks<'a> {
        let list = Checklist::read(document, id::split);
        let tasks = list.entries.iter().map(|entry| read_task(&list, entry)).collect();
        Tasks { list, tasks }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Entry<'a>, &Task<'a>)> {
        self.list.entries.iter().zip(&self.tasks)
    }

    /// The tasks as the graph knows them. A deferred one is blocked.
    pub fn work(&self) -> impl Iterator<Item = graph::Task<'a>> {
        self.iter().map(|(entry, task)| match task_list::task(entry, task.title) {
            task if entry.checkbox.mark() == Mark::Tilde => {
                graph::Task { state: State::Blocked, status: "deferred", ..task }
            }
            task => task,
        })
    }
}

fn read_task<'a>(list: &Checklist<'a>, entry: &Entry<'a>) -> Task<'a> {
    let prose = Prose::new(list.document.text(), entry.text, list.details(entry));
    let mut task = Task {
        title: entry.text,
        is_parallel: false,
        stories: Vec::new(),
        requirements: prose.requirements(),
        dependencies: if list.is_numbered { prose.dependencies() } else { Vec::new() },
    };
    while let Some((tag, rest)) = split_tag(task.title) {
        let is_story = matches!(tag.strip_prefix("US").map(split_digits), Some((number, "")) if !number.is_empty());
        task.stories.extend(is_story.then_some(tag));
        task.is_parallel |= tag == "P";
        task.title = rest;
    }
    Task { title: task.title.trim_start(), ..task }
}

fn split_tag(text: &str) -> Option<(&str, &str)> {
    let (tag, rest) = text.trim_start_matches([' ', '\t', '*']).strip_prefix('[')?.split_once(']')?;
    let is_link = rest.starts_with('(') && tag != "P";
    (!is_link).then_some((tag, rest))
}

impl<'a> Task<'a> {
    /// The first path on its line that follows the word `in`.
    pub fn file(&self) -> Option<&'a str> {
        let words = self.title.split_whitespace();
        let follows_in =
            |(word, next): (&str, &'a str)| word.trim_start_matches('(').eq_ignore_ascii_case("in").then_some(next);
        words.clone().zip(words.skip(1)).filter_map(follows_in).find_map(path)
    }
}

/// The path that a word holds, less its quotes, a line number and the punctuation after it.
fn path(word: &str) -> Option<&str> {
    let path =
        word.trim_start_matches(['`', '*']).split(['`', ':']).next()?.trim_end_matches(['.', ',', ';', ')', '*']);
    let (_, extension) = path.rsplit_once('/')?.1.rsplit_once('.')?;
    let is_one_file = !path.contains('*') && extension.bytes().all(|byte| byte.is_ascii_alphanumeric());
    is_one_file.then(|| path.trim_start_matches("./"))
}
