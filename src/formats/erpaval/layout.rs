//! Finds the files under `.erpaval/`, and reports those that are missing or misplaced.

use std::path::{Path, PathBuf};

use super::{
    EXPLORE, INDEX, INTAKE, LESSON, LESSONS, MISPLACED_LESSON, MISPLACED_TASK, PHASE, PHASES, RECALL, RESEARCH,
    SESSION, SESSION_FOLDER, SESSIONS_FOLDER, SPEC, TASK, TASK_LIST, VALIDATION,
};
use crate::finding::{Condition, Finding, Rule};
use crate::formats::Finder;
use crate::formats::{Context, File, Kind, Member};
use crate::model::snapshot::FileKind;
use crate::text::{paths, words};

fn packet_kind(path: &Path) -> Option<&'static Kind> {
    match &*paths::stem(path).to_ascii_lowercase() {
        _ if !paths::is_yaml(path) => None,
        "intake" => Some(&INTAKE),
        "session" => Some(&SESSION),
        "validation" => Some(&VALIDATION),
        "explore" => Some(&EXPLORE),
        "recall" => Some(&RECALL),
        "lessons" => Some(&LESSONS),
        stem => stem.starts_with("research-").then_some(&RESEARCH),
    }
}

fn task_kind(path: &Path) -> Option<&'static Kind> {
    let stem = paths::stem(path);
    match stem.split('-').next() {
        _ if !paths::has_extension(path, "md") => None,
        _ if words::after("T-", stem).is_some() => Some(&TASK),
        first => PHASES.iter().any(|&phase| first == Some(phase)).then_some(&PHASE),
    }
}

fn is_task(path: &Path) -> bool {
    task_kind(path) == Some(&TASK)
}

fn spec_kind(path: &Path) -> Option<&'static Kind> {
    [("spec.md", &SPEC), ("tasks.md", &TASK_LIST)]
        .into_iter()
        .find(|(name, _)| paths::name(path).eq_ignore_ascii_case(name))
        .map(|(_, kind)| kind)
}

fn lesson_kind(path: &Path) -> Option<&'static Kind> {
    paths::has_extension(path, "md").then_some(&LESSON)
}

/// The files that are checked together: those of each spec, those of each session, and the lessons with their index.
pub fn discover(folder: &Path, finder: &Finder) -> Vec<Vec<Member>> {
    let mut units = specs(folder, finder);
    let sessions = finder.folders(&folder.join("sessions"));
    for path in &sessions {
        units.push(session(path, finder));
    }
    let outside_sessions = [folder.into(), folder.join("tasks"), folder.join("sessions")];
    units.push(misplaced_files(&outside_sessions, finder, is_task, &MISPLACED_TASK));

    let is_page = |path: &Path, name| paths::name(path).eq_ignore_ascii_case(name);
    let mut lessons =
        finder.members(folder, |path| paths::name(path).eq_ignore_ascii_case("INDEX.md").then_some(&INDEX));
    let solutions = [folder.join("solutions")];
    for category in finder.folders(&solutions[0]) {
        lessons.extend(finder.members(&category, lesson_kind));
    }
    let is_lesson =
        |path: &Path| lesson_kind(path).is_some() && !is_page(path, "README.md") && !is_page(path, "INDEX.md");
    lessons.extend(misplaced_files(&solutions, finder, is_lesson, &MISPLACED_LESSON));
    let session = sessions.iter().find(|session| paths::name(session).starts_with("session-"));
    lessons.extend(session.map(|session| Member::new(paths::parent(session), &SESSIONS_FOLDER)));
    units.push(lessons);
    units
}

pub fn specs(folder: &Path, finder: &Finder) -> Vec<Vec<Member>> {
    finder.folders(&folder.join("specs")).iter().map(|spec| finder.members(spec, spec_kind)).collect()
}

fn session(folder: &Path, finder: &Finder) -> Vec<Member> {
    let mut members = finder.members(&folder.join("tasks"), task_kind);
    members.extend(finder.members(folder, packet_kind));
    let itself = Member::new(folder, &SESSION_FOLDER);
    if !paths::name(folder).starts_with("session-") {
        // ERPAVal ignores a folder with another name, so only the name is reported.
        return if members.is_empty() { Vec::new() } else { vec![itself] };
    }
    members.push(itself);
    let mut others = finder.folders(folder);
    others.retain(|other| !other.ends_with("tasks"));
    others.push(folder.into());
    members.extend(misplaced_files(&others, finder, is_task, &MISPLACED_TASK));
    members
}

fn misplaced_files(
    folders: &[PathBuf],
    finder: &Finder,
    is_misplaced: impl Fn(&Path) -> bool,
    kind: &'static Kind,
) -> Vec<Member> {
    let mut members = Vec::new();
    for folder in folders {
        let files = finder.list(folder).into_iter().filter(|entry| entry.kind == FileKind::File);
        members.extend(files.filter(|file| is_misplaced(&file.path)).map(|file| Member::new(file.path, kind)));
    }
    members
}

fn session_of<'a>(file: &'a File) -> Option<&'a Path> {
    let is_any = |kinds: &[&Kind]| kinds.iter().any(|kind| file.is(kind));
    match file.path() {
        path if file.is(&SESSION_FOLDER) => Some(path),
        path if is_any(&[&TASK, &PHASE]) => Some(paths::parent(paths::parent(path))),
        path if is_any(&[&INTAKE, &SESSION, &VALIDATION, &EXPLORE, &RESEARCH, &RECALL, &LESSONS]) => {
            Some(paths::parent(path))
        }
        _ => None,
    }
}

/// One context for each session, with only that session's files.
pub fn sessions<'a>(context: &Context<'a>) -> impl Iterator<Item = Context<'a>> {
    let runs = context.files.chunk_by(|a, b| session_of(a) == session_of(b));
    runs.filter(|files| session_of(&files[0]).is_some()).map(|files| Context { files, ..*context })
}

pub fn check(context: &Context) -> Vec<Finding> {
    let at = |file: &File, rule, message| Finding::new(rule, file.document.start(), message);
    let mut findings = Vec::new();
    for session in sessions(context) {
        let Some(folder) = session.files_of(&SESSION_FOLDER).next() else { continue };
        let id = paths::name(folder.path()).strip_prefix("session-");
        if id.is_none_or(|id| id.is_empty() || !id.bytes().all(|byte| byte.is_ascii_hexdigit())) {
            let finding = at(folder, Rule::MisplacedFile, "ERPAVal does not recognise this folder as a session");
            findings.push(finding.help("name it `session-` and hex digits, as in `session-a1b2c3`"));
        }
        if id.is_some() && session.files_of(&INTAKE).next().is_none() {
            let finding = at(folder, Rule::MissingFile, "the session has no intake.yaml").field("intake.yaml");
            findings.push(finding.help("add it, with the user's words as `raw_request`"));
        }
    }
    findings.extend(context.files_of(&MISPLACED_TASK).map(|file| {
        at(file, Rule::MisplacedFile, "this task packet is outside `tasks/`, so ERPAVal does not read it")
            .help("move it to `sessions/session-<hex>/tasks/`")
    }));
    findings.extend(context.files_of(&MISPLACED_LESSON).map(|file| {
        at(file, Rule::MisplacedFile, "this lesson is not in a category folder")
            .help("move it to a folder such as `solutions/conventions/`")
    }));
    findings.extend(context.files_of(&SESSIONS_FOLDER).map(|folder| {
        let finding =
            at(folder, Rule::SessionsNotIgnored, "git does not ignore the sessions, which may contain secrets");
        let sample = folder.path().join("session-000000/intake.yaml");
        finding.help("add `.erpaval/sessions/` to .gitignore").only_if(Condition::NotIgnored(sample))
    }));
    findings
}
