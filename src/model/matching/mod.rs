//! Finds the entries of one version of a list, such as tasks or cycles, in another version.
//!
//! Merging, the rules against a base, `--only-new`, `status --base` and worktrees all use this module, so they agree.
//! Two entries are the same only if their names are equal. A number proves nothing, because a replan can give it to
//! other work. Nor does likeness: "Add login" is not "Add logout".

mod certain;
mod identity;
mod line_up;
mod matcher;
mod uncertain;

pub use identity::Identity;
pub use line_up::LineUp;
use matcher::Matcher;

/// An entry's counterpart, as an index into the other version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Match {
    /// The same entry, perhaps moved or renumbered.
    Same(usize),
    /// The likeliest counterpart, which may be other work. Never give it a status, a dependency or a commit.
    Unsure(usize),
    Missing,
}

impl Match {
    pub fn same(self) -> Option<usize> {
        match self {
            Match::Same(index) => Some(index),
            _ => None,
        }
    }

    /// The counterpart, whether it is certain or not.
    pub fn likeliest(self) -> Option<usize> {
        match self {
            Match::Same(index) | Match::Unsure(index) => Some(index),
            Match::Missing => None,
        }
    }

    fn at(self, index: usize) -> Match {
        match self {
            Match::Same(_) => Match::Same(index),
            Match::Unsure(_) => Match::Unsure(index),
            Match::Missing => Match::Missing,
        }
    }
}

/// The counterparts of the entries of two versions. No entry is the counterpart of two others.
#[derive(Clone, Default)]
pub struct Matching {
    /// For each old entry, where it is in the new version.
    pub in_new: Vec<Match>,
    /// For each new entry, where it is in the old version.
    pub in_old: Vec<Match>,
}

impl Matching {
    /// Takes time in proportion to the length of the two lists.
    pub fn new(old: &[Identity], new: &[Identity]) -> Matching {
        let mut matcher = Matcher { old, new, matching: Matching::unmatched(old.len(), new.len()) };
        certain::pair(&mut matcher);
        uncertain::pair(&mut matcher);
        matcher.matching
    }

    /// Pairs only the entries that have equal names.
    pub fn certain(old: &[Identity], new: &[Identity]) -> Matching {
        let mut matcher = Matcher { old, new, matching: Matching::unmatched(old.len(), new.len()) };
        certain::pair(&mut matcher);
        matcher.matching
    }

    pub fn unmatched(old_count: usize, new_count: usize) -> Matching {
        Matching { in_new: vec![Match::Missing; old_count], in_old: vec![Match::Missing; new_count] }
    }

    /// Adds the pairs that `part` found between the old entries `old` and the new entries `new`.
    pub fn add(&mut self, part: &Matching, old: &[usize], new: &[usize]) {
        for (&old_index, found) in old.iter().zip(&part.in_new) {
            if let Some(position) = found.likeliest() {
                self.pair(old_index, found.at(new[position]));
            }
        }
    }

    /// Does nothing if either entry has a counterpart already.
    pub fn pair(&mut self, old: usize, found: Match) {
        let Some(new) = found.likeliest() else { return };
        if self.in_new[old] == Match::Missing && self.in_old[new] == Match::Missing {
            self.in_new[old] = found;
            self.in_old[new] = found.at(old);
        }
    }
}

/// The indices of the entries that have no counterpart.
pub fn unmatched(matches: &[Match]) -> impl Iterator<Item = usize> {
    (0..matches.len()).filter(|&index| matches[index] == Match::Missing)
}

#[cfg(test)]
mod tests {
    use super::Match::{Missing, Same, Unsure};
    use super::*;

    /// The tasks are separated by `|`, and numbered in order. `Web>Test` is the task "Test" in the group "Web".
    fn tasks(names: &str) -> Vec<Identity<'static>> {
        let mut tasks = Vec::new();
        for (index, task) in names.split('|').enumerate() {
            let (group, name) = task.split_once('>').unwrap_or(("", task));
            tasks.push(Identity::new(name).with_group(group).with_id(Some(index.to_string())));
        }
        tasks
    }

    fn matches(old: &str, new: &str) -> Vec<Match> {
        Matching::new(&tasks(old), &tasks(new)).in_new
    }

    #[test]
    fn a_name_counts_and_a_number_does_not() {
        assert_eq!(matches("Query|Mail|Page", "Backup|mail|Query"), [Same(2), Same(1), Missing]);
        assert_eq!(matches("Query|Mail", "Query|Backup"), [Same(0), Unsure(1)]);
    }

    #[test]
    fn case_spacing_and_emphasis_do_not_count() {
        assert_eq!(matches("Add the loan page", "add  **the _loan_** *Page*"), [Same(0)]);
    }

    #[test]
    fn any_other_change_of_a_name_is_uncertain() {
        for (old, new) in [
            ("Add login", "Add logout"),
            ("Mail", "Mail reminders"),
            ("Endpiont", "Endpoint"),
            ("Convert CSV to JSON", "Convert JSON to CSV"),
            ("Lint src/**/*.py", "Lint src/*.py"),
            ("Export `__all__`", "Export `all`"),
            ("Rename due_date", "Rename duedate"),
        ] {
            assert_eq!(matches(old, new), [Unsure(0)], "{old} and {new}");
        }
    }

    #[test]
    fn shared_words_come_before_a_shared_id() {
        assert_eq!(matches("Send the mail", "Backup|Send the weekly mail"), [Unsure(1)]);
        assert_eq!(matches("Send the mail", "Send the old bills by mail|Send the weekly mail"), [Unsure(1)]);
    }

    #[test]
    fn repeated_names_go_by_their_group() {
        assert_eq!(matches("Web>Test|App>Test", "App>Test|Web>Test"), [Same(1), Same(0)]);
        assert_eq!(matches("Web>Test|App>Test", "Web>Test|Docs>Test"), [Same(0), Unsure(1)]);
        assert_eq!(matches("Web>Test", "App>Test"), [Same(0)]);
    }

    #[test]
    fn repeated_names_go_by_order_and_neighbours() {
        let plan = "Server|Test|Client|Test";
        assert_eq!(matches(plan, "Design|Review|Server|Test|Client|Test"), [Same(2), Same(3), Same(4), Same(5)]);
        assert_eq!(matches(plan, "Server|Client|Test"), [Same(0), Missing, Same(1), Same(2)]);
        assert_eq!(matches(plan, "Client|Test|Server|Test"), [Same(2), Unsure(1), Same(0), Unsure(3)]);
        assert_eq!(matches(plan, "Client code|Test|Server code|Test"), [Unsure(2), Unsure(1), Unsure(0), Unsure(3)]);
        assert_eq!(matches(plan, "Server|Test|Docs|Test|Client|Test"), [Same(0), Unsure(1), Same(4), Same(5)]);
        assert_eq!(matches("Server|Test", plan), [Same(0), Same(1)]);
        assert_eq!(matches("Test|Test", "Test"), [Unsure(0), Missing]);
    }

    #[test]
    fn a_cycle_needs_its_time_and_its_text() {
        let cycle = |what, time| [Identity::new(what).with_time(Some(time)).with_id(Some("4"))];
        let old = cycle("Built the form", "2026-06-02 10:00");
        let found = |what, time| Matching::new(&old, &cycle(what, time)).in_new[0];
        assert_eq!(found("Built the form", "2026/06/02T10:00"), Same(0));
        assert_eq!(found("Built the form", "2026-06-02 11:00"), Unsure(0));
        assert_eq!(found("Built the page", "2026-06-02 10:00"), Unsure(0));
        assert_eq!(found("Built the page", "2026-06-02 11:00"), Missing);
    }

    #[test]
    fn many_reworded_entries_are_found() {
        let list = |note| Vec::from_iter((0..50_000).map(|number| Identity::new(&format!("Step {number} {note}"))));
        let matching = Matching::new(&list(""), &list("again"));
        assert!(matching.in_new.iter().enumerate().all(|(index, &found)| found == Unsure(index)));
    }
}
