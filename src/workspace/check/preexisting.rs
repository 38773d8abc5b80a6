//! Tells new findings from those that an earlier state of the files had too.

use std::collections::{HashMap, HashSet};

use super::{Diagnostic, Outcome};
use crate::model::Rule;

type Identity<'a> = (&'a str, Rule, &'a str, Option<&'a str>);

fn identity(diagnostic: &Diagnostic) -> Identity<'_> {
    let finding = &diagnostic.finding;
    (&diagnostic.location.source.shown, finding.rule, &finding.subject, finding.field.as_deref())
}

pub fn hide(now: &mut Outcome, before: &Outcome, follows_renumbering: bool) {
    let mut unmatched: HashMap<Identity, usize> = HashMap::new();
    let mut by_message: HashMap<(Identity, &str), usize> = HashMap::new();
    for old in &before.diagnostics {
        *unmatched.entry(identity(old)).or_default() += 1;
        *by_message.entry((identity(old), &old.finding.message)).or_default() += 1;
    }
    let take = |count: Option<&mut usize>| count.filter(|count| **count > 0).map(|count| *count -= 1).is_some();
    // Among repeats, those that say the same are matched first, so that the one shown is the one that is new.
    let mut is_old: Vec<bool> = now
        .diagnostics
        .iter()
        .map(|new| {
            take(by_message.get_mut(&(identity(new), &new.finding.message))) && take(unmatched.get_mut(&identity(new)))
        })
        .collect();
    for (new, is_old) in now.diagnostics.iter().zip(&mut is_old) {
        *is_old = *is_old || take(unmatched.get_mut(&identity(new)));
    }
    if follows_renumbering {
        let mut gone: HashMap<_, usize> = HashMap::new();
        let mut renumbered = HashSet::new();
        for ((path, rule, _, field), count) in unmatched.into_iter().filter(|&(_, count)| count > 0) {
            if matches!(rule, Rule::DuplicateId | Rule::IdSequence) || field == Some("number") {
                renumbered.insert(path);
            } else {
                *gone.entry((path, rule, field)).or_default() += count;
            }
        }
        for ((path, rule, _, field), is_old) in now.diagnostics.iter().map(identity).zip(&mut is_old) {
            *is_old = *is_old || (renumbered.contains(path) && take(gone.get_mut(&(path, rule, field))));
        }
    }
    now.preexisting = is_old.iter().filter(|&&is_old| is_old).count();
    let mut is_old = is_old.into_iter();
    now.diagnostics.retain(|_| is_old.next() == Some(false));
}
