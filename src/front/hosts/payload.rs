//! Reads the JSON that a host sends to a hook.
//!
//! The hosts say the same things under different keys, change them between versions, and run each other's hooks. So
//! every known key is tried, whichever host `--host` names.

use std::collections::HashMap;
use std::fmt;
use std::path::PathBuf;

use serde::de::{Deserialize, Deserializer, Visitor};
use serde_json::value::RawValue;

use super::{Host, tools};
use crate::text::words;
use crate::workspace::Workspace;
use crate::workspace::hook::{HookEvent, HookStage};
use crate::workspace::init::agents;

const ARGUMENT_KEYS: [&str; 5] = ["tool_input", "toolArgs", "toolInput", "args", "input"];
const RESULT_KEYS: [&str; 4] = ["tool_response", "toolResult", "tool_output", "tool_result"];
const START_EVENTS: [&str; 3] = ["sessionstart", "subagentstart", "agentspawn"];
const STOP_EVENTS: [&str; 4] = ["stop", "subagentstop", "agentstop", "afteragent"];
/// An event with one of these in its name is not about a write, such as Cursor's `beforeReadFile`.
const IGNORED_EVENT_WORDS: [&str; 6] = ["read", "failure", "shell", "mcp", "prompt", "compact"];

/// No system can open a longer path, and looking for a project in each of its folders would be slow.
const MAX_PATH_LENGTH: usize = 4096;

pub struct Payload {
    /// The host to reply to, which is not always the one that `--host` names.
    pub host: Option<Host>,
    /// None if the hook has nothing to do.
    pub event: Option<HookEvent>,
    /// Whether another host runs Claude Code's hook, and also has a hook of its own for the same event.
    pub is_duplicate: bool,
}

impl Payload {
    pub fn parse(workspace: &Workspace, text: &str, named: Option<Host>) -> Payload {
        let source = Json(text);
        let payload = source.object();
        let host = named.map(|named| sender(&payload, named));
        let event = event(workspace, &payload, payload.get(&ARGUMENT_KEYS).unwrap_or(source), host);
        let is_duplicate = match (host, &event) {
            (Some(host), Some(event)) if Some(host) != named => {
                agents::are_installed(workspace, &event.folders[0], host.settings_path())
            }
            _ => false,
        };
        if is_duplicate {
            log::debug!("skipping Claude Code's hook: the host that runs it has hooks of its own");
        }
        Payload { host, event, is_duplicate }
    }
}

/// Cursor, Copilot and VS Code also run the hooks in Claude Code's settings, but do not understand all its replies.
fn sender(payload: &JsonObject, named: Host) -> Host {
    match named {
        Host::Claude if payload.has(&["cursor_version"]) => Host::Cursor,
        Host::Claude if payload.has(&["timestamp"]) => Host::Copilot,
        _ => named,
    }
}

fn event(workspace: &Workspace, payload: &JsonObject, arguments: Json, host: Option<Host>) -> Option<HookEvent> {
    let name = payload.text(&["hook_event_name", "hookEventName", "event"]).unwrap_or_default();
    let tool = payload.text(&["tool_name", "toolName", "tool"]).unwrap_or_default();
    log::debug!(
        "the hook got event {} and tool {} from host {}",
        words::quoted(&name),
        words::quoted(&tool),
        words::quoted(&host.map(|host| host.to_string()).unwrap_or_default())
    );
    let name = name.to_ascii_lowercase();
    if IGNORED_EVENT_WORDS.iter().any(|word| name.contains(word)) {
        log::debug!("skipping the event: it is not about a write");
        return None;
    }
    let stage = stage_by_name(&name).or_else(|| stage_by_keys(payload));
    if stage == Some(HookStage::Stop) && must_allow_stop(payload) {
        log::debug!("skipping the stop: a hook has already blocked it, or the turn was aborted");
        return None;
    }
    let folders = folders(workspace, payload);
    let resolve = |path: &str| {
        (path.len() <= MAX_PATH_LENGTH).then(|| workspace.absolute_in_git(folders[0].join(native_path(path))))
    };
    let proposals = tools::proposals(&tool, arguments, &resolve);
    Some(HookEvent { stage, folders, proposals, session_to_remember: session_to_remember(payload, host) })
}

fn stage_by_name(name: &str) -> Option<HookStage> {
    match name {
        _ if START_EVENTS.contains(&name) => Some(HookStage::SessionStart),
        _ if STOP_EVENTS.contains(&name) => Some(HookStage::Stop),
        _ if name.starts_with("pre") || name.contains("before") => Some(HookStage::BeforeWrite),
        _ if name.starts_with("post") || name.contains("after") => Some(HookStage::AfterWrite),
        _ => None,
    }
}

/// Copilot's payloads do not name their event.
fn stage_by_keys(payload: &JsonObject) -> Option<HookStage> {
    match payload {
        _ if payload.has(&RESULT_KEYS) => Some(HookStage::AfterWrite),
        _ if payload.has(&["stopReason"]) => Some(HookStage::Stop),
        _ if payload.has(&["toolArgs"]) => Some(HookStage::BeforeWrite),
        _ if payload.has(&["source"]) && !payload.has(&ARGUMENT_KEYS) => Some(HookStage::SessionStart),
        _ => None,
    }
}

fn folders(workspace: &Workspace, payload: &JsonObject) -> Vec<PathBuf> {
    let roots = payload.get(&["workspace_roots"]).into_iter().flat_map(Json::items).filter_map(Json::text);
    let given = payload.text(&["cwd"]).into_iter().chain(roots);
    let usable = given.filter(|folder| (1..=MAX_PATH_LENGTH).contains(&folder.len()));
    let folders: Vec<_> = usable.map(|folder| workspace.absolute_in_git(native_path(&folder))).collect();
    if folders.is_empty() { vec![workspace.folder.clone()] } else { folders }
}

/// On Windows, Cursor writes `c:/work` as `/c:/work`.
fn native_path(path: &str) -> &str {
    match path.as_bytes() {
        [b'/', drive, b':', ..] if cfg!(windows) && drive.is_ascii_alphabetic() => &path[1..],
        _ => path,
    }
}

/// A hook blocks a stop only once, or an agent that cannot fix an error would never finish. Nor does it block a turn
/// that the user aborted.
fn must_allow_stop(payload: &JsonObject) -> bool {
    payload.is_true(&["stop_hook_active"])
        || payload.count(&["loop_count"]) > Some(0)
        || payload.text(&["status"]).is_some_and(|status| status != "completed")
}

/// Kiro never says that a hook has already blocked the stop, and Gemini forgets it at the next tool call.
fn session_to_remember(payload: &JsonObject, host: Option<Host>) -> Option<String> {
    let session = payload.text(&["session_id"]);
    let has_loop_flag = payload.has(&["stop_hook_active", "loop_count"]);
    let session = match host {
        Some(Host::Kiro) => session.unwrap_or_default(),
        Some(Host::Gemini) => session?,
        _ => session.filter(|_| !has_loop_flag)?,
    };
    Some(host.map(|host| host.to_string()).unwrap_or_default() + &session)
}

/// The source text of one value. A payload is read one value at a time, because parsing all of it would fail on a part
/// that the hook never looks at, such as a tool's output that was cut in the middle of an emoji.
#[derive(Clone, Copy)]
pub struct Json<'a>(pub &'a str);

pub struct JsonObject<'a>(HashMap<LossyString, &'a RawValue>);

impl<'a> Json<'a> {
    fn parse<T: Deserialize<'a>>(self) -> Option<T> {
        T::deserialize(&mut serde_json::Deserializer::from_str(self.0)).ok()
    }

    /// Empty if the value is not an array.
    pub fn items(self) -> impl Iterator<Item = Json<'a>> {
        self.parse::<Vec<&RawValue>>().unwrap_or_default().into_iter().map(|item| Json(item.get()))
    }

    /// Empty if the value is not an object.
    pub fn object(self) -> JsonObject<'a> {
        JsonObject(self.parse().unwrap_or_default())
    }

    pub fn text(self) -> Option<String> {
        self.parse::<LossyString>().map(|string| string.0)
    }
}

/// Hosts use different keys for the same thing, so each method takes the keys to try, in order.
impl<'a> JsonObject<'a> {
    fn values(&self, keys: &[&str]) -> impl Iterator<Item = Json<'a>> {
        keys.iter().filter_map(|&key| self.0.get(&LossyString(key.into()))).map(|&value| Json(value.get()))
    }

    pub fn get(&self, keys: &[&str]) -> Option<Json<'a>> {
        self.values(keys).find(|value| value.0 != "null")
    }

    pub fn has(&self, keys: &[&str]) -> bool {
        self.get(keys).is_some()
    }

    pub fn text(&self, keys: &[&str]) -> Option<String> {
        self.values(keys).find_map(Json::text)
    }

    pub fn count(&self, keys: &[&str]) -> Option<usize> {
        // The cast saturates, so a number that is too large becomes `usize::MAX`.
        self.get(keys)?.0.parse::<f64>().ok().map(|number| number as usize)
    }

    pub fn is_true(&self, keys: &[&str]) -> bool {
        self.get(keys).is_some_and(|value| value.0 == "true")
    }
}

/// A string that may contain half of a surrogate pair. serde_json accepts that only when it is asked for bytes.
#[derive(PartialEq, Eq, Hash)]
struct LossyString(String);

impl<'de> Deserialize<'de> for LossyString {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_bytes(LossyStringVisitor)
    }
}

struct LossyStringVisitor;

impl Visitor<'_> for LossyStringVisitor {
    type Value = LossyString;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<LossyString, E> {
        Ok(LossyString(String::from_utf8_lossy(bytes).into()))
    }
}
