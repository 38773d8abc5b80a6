//! The rule registry. Each rule's explanation is the file of its name in `docs/rules/`.

use serde::{Deserialize, Deserializer};
use strum::{EnumIter, EnumString, IntoEnumIterator, IntoStaticStr};

use crate::text::{keyword, words};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, EnumIter, EnumString, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Level {
    Off,
    Advisory,
    Warning,
    Error,
}

impl<'de> Deserialize<'de> for Level {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        keyword::read(deserializer, |word| keyword::one_of("level", word))
    }
}

impl Level {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

macro_rules! rules {
    ($($rule:ident: $level:ident,)*) => {
        /// The names are permanent: users write them in their configuration.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, EnumIter, EnumString, IntoStaticStr)]
        #[strum(serialize_all = "kebab-case")]
        pub enum Rule { $($rule,)* }

        impl Rule {
            /// The level that applies if neither the format nor the configuration sets one.
            pub fn default_level(self) -> Level {
                match self { $(Rule::$rule => Level::$level,)* }
            }
        }
    };
}

rules! {
    Encoding: Error,
    EmptyFile: Error,
    Syntax: Error,
    MergeConflict: Error,
    DuplicateKey: Error,
    LimitExceeded: Error,
    CommentInValue: Warning,
    MissingField: Error,
    WrongType: Error,
    InvalidValue: Error,
    UnknownField: Warning,
    ForbiddenField: Error,
    DuplicateId: Error,
    IdSequence: Error,
    IncompleteFullPlan: Error,
    CriticCounts: Warning,
    UnknownDependency: Error,
    CircularDependency: Error,
    PrematureStart: Warning,
    UnfinishedTasks: Warning,
    OrphanTask: Advisory,
    AcceptanceForm: Advisory,
    WordBudget: Advisory,
    LogOrder: Error,
    LogGap: Warning,
    ArchiveFormat: Warning,
    CompactionDue: Warning,
    AmbiguousHash: Warning,
    StaleCommit: Warning,
    EntryLost: Warning,
    IdReused: Error,
    UnusedIgnore: Warning,
    MissingFile: Error,
    MisplacedFile: Error,
    IdMismatch: Error,
    UnknownReference: Error,
    InconsistentState: Error,
    SummaryMismatch: Error,
    SeveralOpenPlans: Warning,
    UnapprovedWork: Error,
    UncoveredCriterion: Warning,
    OpenAmbiguity: Warning,
    FileConflict: Error,
    PlanTooSmall: Error,
    BudgetExceeded: Error,
    ForwardReference: Error,
    UnfindableLesson: Warning,
    SessionsNotIgnored: Warning,
    BrokenLineage: Error,
    PrematureFinalize: Error,
    TransportMismatch: Error,
    UnsupportedTransport: Warning,
    InvalidPlaceholder: Error,
    NoncanonicalKey: Error,
    UnknownContextKey: Warning,
    HardcodedSecret: Error,
    WeakEvidence: Warning,
    MissingSection: Error,
    ProseMismatch: Warning,
    TemplateMarker: Warning,
    MisreadValue: Warning,
    UnportableYaml: Warning,
    StrayText: Warning,
    ImplausibleDate: Warning,
    DanglingReference: Warning,
    UnindexedLesson: Warning,
    RecordWiped: Error,
    StatusRegressed: Warning,
    UnreadTask: Warning,
    DoneWithoutFile: Warning,
    LostScenario: Error,
    InvalidStructure: Error,
    UnreadRequirement: Warning,
    OverlappingChange: Warning,
    StaleDelta: Warning,
    UnsyncedArchive: Warning,
    StaleReference: Warning,
}

/// The name and text of every file in `docs/rules/`.
const EXPLANATIONS: &[(&str, &str)] = &include!(concat!(env!("OUT_DIR"), "/rules.rs"));

impl<'de> Deserialize<'de> for Rule {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        keyword::read(deserializer, Rule::named)
    }
}

impl Rule {
    pub fn named(name: &str) -> Result<Rule, String> {
        name.parse().map_err(|_| match words::near_miss(name, Rule::iter().map(Rule::name)) {
            Some(meant) => format!("unknown rule {}; did you mean `{meant}`?", words::quoted(name)),
            None => format!("unknown rule {}; `agentera explain` lists them", words::quoted(name)),
        })
    }

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether the rule reports a file that cannot be decoded or parsed correctly.
    pub fn is_about_reading(self) -> bool {
        use Rule::*;
        matches!(self, Encoding | EmptyFile | Syntax | MergeConflict | DuplicateKey | LimitExceeded)
    }

    /// Whether the rule compares the files with a base revision, and so reports nothing without one.
    pub fn needs_base(self) -> bool {
        use Rule::*;
        matches!(
            self,
            EntryLost
                | IdReused
                | RecordWiped
                | StatusRegressed
                | DoneWithoutFile
                | StaleDelta
                | UnsyncedArchive
                | StaleReference
        )
    }

    /// Whether all such fixes of one task must be made at once. Once one of a task's ids is rewritten, `stale-reference`
    /// takes the others to have been looked at.
    pub fn is_fixed_with_its_siblings(self) -> bool {
        matches!(self, Rule::StaleReference | Rule::UnknownReference | Rule::UnknownDependency)
    }

    /// What the rule finds, why it matters, and a bad and a good example, in Markdown.
    pub fn explanation(self) -> &'static str {
        EXPLANATIONS.iter().find(|(name, _)| *name == self.name()).map_or("", |(_, text)| text)
    }

    /// The first line of the explanation.
    pub fn summary(self) -> &'static str {
        self.explanation().lines().next().unwrap_or_default()
    }
}
