//! The hosts' payloads. They say the same things under different names, and keep changing, so keys are looked for.

use super::host::Host;
use super::json::{Json, Object};
use super::tools;
use crate::text::{self, BOM};
use crate::workspace::Workspace;
use crate::workspace::hook::{Event, Moment};

const ARGUMENTS: [&str; 5] = ["tool_input", "toolArgs", "toolInput", "args", "input"];
const RESULT: [&str; 4] = ["tool_response", "toolResult", "tool_output", "tool_result"];
const STOPS: [&str; 4] = ["stop", "subagentstop", "agentstop", "afteragent"];
/// In the names of events that bring no write.
const OTHER_EVENTS: [&str; 6] = ["read", "failure", "shell", "mcp", "prompt", "compact"];

/// No system opens a longer path, and each of its folders would be looked for.
const LONGEST_PATH: usize = 4096;

/// The host that is to be answered, and what it asks about. No event, if that is neither a write nor a stop.
pub fn parse(workspace: &Workspace, bytes: Vec<u8>, named: Option<Host>) -> (Option<Host>, Option<Event>) {
    let (text, _) = text::decode(bytes);
    let written = Json(text.trim_start_matches(BOM));
    let payload = written.object();
    let host = named.map(|named| sender(&payload, named));
    (host, event(workspace, &payload, payload.get(&ARGUMENTS).unwrap_or(written), host))
}

/// Cursor, Copilot and VS Code also run the hooks in Claude Code's settings, but do not read all its replies.
fn sender(payload: &Object, named: Host) -> Host {
    match named {
        Host::Claude if payload.get(&["cursor_version"]).is_some() => Host::Cursor,
        Host::Claude if payload.get(&["timestamp"]).is_some() => Host::Copilot,
        _ => named,
    }
}

fn event(workspace: &Workspace, payload: &Object, arguments: Json, host: Option<Host>) -> Option<Event> {
    let name = payload.text(&["hook_event_name", "hookEventName", "event"]).unwrap_or_default().to_ascii_lowercase();
    let moment = match name {
        _ if STOPS.contains(&name.as_str()) => Some(Moment::Stop),
        _ if OTHER_EVENTS.iter().any(|word| name.contains(word)) => return None,
        _ if name.starts_with("pre") || name.contains("before") => Some(Moment::BeforeWrite),
        _ if name.starts_with("post") || name.contains("after") => Some(Moment::AfterWrite),
        _ if payload.get(&RESULT).is_some() => Some(Moment::AfterWrite),
        _ if payload.get(&["stopReason"]).is_some() => Some(Moment::Stop),
        _ => payload.get(&["toolArgs"]).map(|_| Moment::BeforeWrite),
    };
    if moment == Some(Moment::Stop) && must_let_go(payload) {
        return None;
    }

    let roots = payload.get(&["workspace_roots"]).into_iter().flat_map(Json::items).filter_map(Json::text);
    let given = payload.text(&["cwd"]).into_iter().chain(roots).filter(|path| (1..=LONGEST_PATH).contains(&path.len()));
    let mut folders: Vec<_> = given.map(|folder| workspace.absolute(folder)).collect();
    if folders.is_empty() {
        folders.push(workspace.folder.clone());
    }
    let resolve = |path: &str| (path.len() <= LONGEST_PATH).then(|| workspace.absolute(folders[0].join(path)));
    let tool = payload.text(&["tool_name", "toolName", "tool"]).unwrap_or_default().to_ascii_lowercase();
    let proposals = tools::proposals(&tool, arguments, &resolve);
    Some(Event { moment, folders, proposals, unguarded_session: unguarded_session(payload, host) })
}

/// Once a hook has kept the agent going it lets go, or a fault that cannot be repaired would loop.
fn must_let_go(payload: &Object) -> bool {
    payload.is_true(&["stop_hook_active"])
        || payload.count(&["loop_count"]) > Some(0)
        || payload.text(&["status"]).is_some_and(|status| status != "completed")
}

/// Kiro never says that a hook has kept it going before.
fn unguarded_session(payload: &Object, host: Option<Host>) -> Option<String> {
    let session = payload.text(&["session_id"]).filter(|_| payload.get(&["stop_hook_active", "loop_count"]).is_none());
    let session = session.or_else(|| (host == Some(Host::Kiro)).then(String::new))?;
    Some(host.map_or_else(String::new, |host| host.to_string()) + &session)
}
