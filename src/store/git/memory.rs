//! Remembers git's answers, for the language server. It checks a file at every keystroke, and starting git would take
//! longer than the check. A command runs once, and so never turns this on.

use std::collections::HashMap;
use std::ffi::OsString;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::model::error::Result;

/// A question is the arguments of a command, and its input.
pub(super) type Question = (Vec<OsString>, String);
pub(super) type Answer = Result<Option<Vec<u8>>>;

#[derive(Default)]
struct Memory {
    answers: HashMap<Question, Answer>,
    /// Whether a question that has no answer yet must wait.
    is_frozen: bool,
    has_put_off_question: bool,
}

static MEMORY: Mutex<Option<Memory>> = Mutex::new(None);

fn memory() -> MutexGuard<'static, Option<Memory>> {
    MEMORY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Forgets all answers, and remembers the next ones.
pub fn remember_anew() {
    *memory() = Some(Memory::default());
}

/// Runs `work` without starting git: a new question fails as if git had. Returns whether there was such a question.
pub fn without_new_questions(work: impl FnOnce()) -> bool {
    if let Some(memory) = memory().as_mut() {
        memory.is_frozen = true;
    }
    work();
    let mut memory = memory();
    let Some(memory) = memory.as_mut() else { return false };
    memory.is_frozen = false;
    std::mem::take(&mut memory.has_put_off_question)
}

pub(super) fn is_on() -> bool {
    memory().is_some()
}

/// None if the question has to wait.
pub(super) fn answer(question: Question, ask: impl FnOnce() -> Answer) -> Option<Answer> {
    if let Some(memory) = memory().as_mut() {
        if let Some(known) = memory.answers.get(&question) {
            return Some(known.clone());
        }
        if memory.is_frozen {
            memory.has_put_off_question = true;
            return None;
        }
    }
    let answer = ask();
    if let Some(memory) = memory().as_mut() {
        memory.answers.insert(question, answer.clone());
    }
    Some(answer)
}
