//! Names the right command when a user or an agent guesses one that does not exist.

use clap::error::{ContextKind, ContextValue, ErrorKind};

/// The command that was typed before the guess, the usual guesses, and the right command, if there is one.
const COMMANDS: &[(&str, &str, &str)] = &[
    ("", "lint validate verify", "check"),
    ("", "fix repair", "check --fix"),
    ("", "compact", "check compact"),
    ("", "backfill", "check backfill"),
    ("", "list ls ready tasks todo", "next"),
    ("", "progress state summary", "status"),
    ("", "rules", "explain"),
    ("", "claim start", "task start"),
    ("", "complete done finish", "task done"),
    ("", "block", "task block"),
    ("", "reopen", "task reopen"),
    ("", "show", "task show"),
    ("", "add", "task add"),
    ("", "cycle record", "log add"),
    ("", "new", "plan new"),
    ("", "archive", "plan archive"),
    ("task", "list ls ready", "next"),
    ("task", "next", "task start --next"),
    ("task", "begin claim run take", "task start"),
    ("task", "check close complete completed finish tick", "task done"),
    ("task", "open release reset unblock undo", "task reopen"),
    ("task", "describe get info status view", "task show"),
    ("task", "create new", "task add"),
    ("task", "mark set set-status update", "task start|done|block|reopen"),
    ("task", "delete drop edit remove rename rm", ""),
    ("log", "last list ls show", "status"),
    ("log", "append create new", "log add"),
    ("log", "compact", "check compact"),
    ("plan", "list ls show status", "status"),
    ("plan", "next", "next"),
    ("plan", "check validate", "check"),
    ("plan", "create init start", "plan new"),
    ("plan", "add add-task", "task add"),
    ("plan", "close complete done finish", "plan archive"),
];

/// The commands that have the right flag, the usual guesses, and the right flag.
const FLAGS: &[(&str, &str, &str)] = &[
    ("check status next task log plan", "--json", "--format json"),
    ("check", "--sarif", "--format sarif"),
    ("status", "--markdown --md", "--format markdown"),
    ("status", "--since", "--base"),
    ("graph", "--mermaid", "--format mermaid"),
    ("graph", "--dot", "--format dot"),
    ("check task log plan", "--dry-run", "--diff"),
    ("task", "--after --deps", "--depends-on"),
    ("log", "-m --message --summary", "--what"),
];

/// Replaces clap's own tip, which only compares spellings. `command` and `subcommand` are the first arguments.
pub fn add_tip(mut error: clap::Error, command: &str, subcommand: &str) -> clap::Error {
    let has = |words: &str, word: &str| words.split(' ').any(|other| other == word);
    let tip = if let Some(ContextValue::String(guess)) = error.get(ContextKind::InvalidSubcommand) {
        let typed_before = if guess == command { "" } else { command };
        let row = COMMANDS.iter().find(|(before, guesses, _)| *before == typed_before && has(guesses, guess));
        row.map(|(.., right)| match *right {
            "" => "no command does this; edit the plan, then run `agentera check`".into(),
            right => format!("use `agentera {right}`"),
        })
    } else if error.kind() == ErrorKind::MissingRequiredArgument && (command, subcommand) == ("task", "start") {
        Some("give a task's id, or use `--next` for the first one that is ready".into())
    } else if let Some(ContextValue::String(guess)) = error.get(ContextKind::InvalidArg) {
        let row = FLAGS.iter().find(|(commands, guesses, _)| has(commands, command) && has(guesses, guess));
        row.map(|(.., right)| format!("use `{right}`"))
    } else {
        None
    };
    if let Some(tip) = tip {
        error.remove(ContextKind::SuggestedSubcommand);
        error.remove(ContextKind::SuggestedArg);
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    error
}
