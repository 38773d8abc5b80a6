//! Checks a date: its spelling, whether the day exists, and whether it is in the future.

use chrono::{Datelike, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Timelike};

use super::values::FieldValue;
use super::{DateForm, Problem};
use crate::edit::{Applicability, Fix};
use crate::finding::{Finding, Rule};
use crate::text::words::quoted;

/// Commas and weekdays are dropped, and `/` and `.` become `-`, before these are tried. `%B` reads `Jun` too.
const DAY_SPELLINGS: [&str; 9] =
    ["%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y", "%d %B %Y", "%B %d %Y", "%d-%B-%Y", "%Y-%B-%d", "%Y %B %d", "%Y年%m月%d日"];
const TIME_SPELLINGS: [&str; 4] = ["%I:%M:%S %p", "%I:%M %p", "%H:%M:%S", "%H:%M"];

/// Whether `moment` is in the future in every time zone. `now` is in UTC.
pub fn is_in_future(moment: NaiveDateTime, now: NaiveDateTime) -> bool {
    moment - now > TimeDelta::days(1)
}

pub fn check(value: FieldValue, form: DateForm, text: &str, now: NaiveDateTime) -> Option<Finding> {
    let description = || format!("{} is {}", value.name(), quoted(text));
    let invalid = |problem, why: &str| value.finding(problem, format!("{}, which {why}", description()));
    if let Some(moment) = form.moment(text) {
        return is_in_future(moment, now).then(|| {
            let finding = value.record.finding_at(
                Rule::ImplausibleDate,
                value.node.place(),
                description() + ", which is in the future",
            );
            finding.field(&value.field.name).help("take the date from the clock, as `date` prints it")
        });
    }
    if form.has_shape(text) {
        return Some(
            invalid(Problem::Calendar, &format!("is not {}", form.described_if_valid()))
                .help(format!("give {}", form.described())),
        );
    }
    let misspelled = invalid(Problem::Value, &format!("is not {}", form.described()));
    Some(match &form.corrections(text)[..] {
        [] => misspelled.help(format!("write it in the form of `{}`", form.example())),
        [(meant, applicability)] => {
            misspelled.help(format!("write `{meant}`")).fix(Fix::respell(*applicability, value.node, meant))
        }
        [(first, _), (second, _), ..] => invalid(Problem::Value, "could mean two different dates")
            .help(format!("write `{first}` or `{second}`, whichever is meant")),
    })
}

impl DateForm {
    fn example(self) -> &'static str {
        match self {
            DateForm::Date => "2026-05-20",
            DateForm::DateTime => "2026-05-20 14:30",
        }
    }

    pub(super) fn described(self) -> &'static str {
        match self {
            DateForm::Date => "a date as YYYY-MM-DD",
            DateForm::DateTime => "a date and time as YYYY-MM-DD HH:MM",
        }
    }

    fn described_if_valid(self) -> &'static str {
        match self {
            DateForm::Date => "a day in the calendar",
            DateForm::DateTime => "a real day and time",
        }
    }

    pub(super) fn pattern(self) -> String {
        format!("^{}$", self.example().replace(|c: char| c.is_ascii_digit(), "[0-9]"))
    }

    /// None if the text has another shape, and otherwise whether such a day and time exist.
    pub fn read(self, text: &str) -> Option<bool> {
        self.has_shape(text).then(|| self.moment(text).is_some())
    }

    fn has_shape(self, text: &str) -> bool {
        let fits = |(byte, model): (u8, u8)| if model.is_ascii_digit() { byte.is_ascii_digit() } else { byte == model };
        text.len() == self.example().len() && text.bytes().zip(self.example().bytes()).all(fits)
    }

    /// The moment that `text` names, if it has exactly this form. A day starts at midnight.
    pub fn moment(self, text: &str) -> Option<NaiveDateTime> {
        let text = Some(text).filter(|text| self.has_shape(text))?;
        let part = |at: usize, digits: usize| {
            text.bytes().skip(at).take(digits).fold(0, |number, digit| 10 * number + u32::from(digit - b'0'))
        };
        NaiveDate::from_ymd_opt(part(0, 4) as i32, part(5, 2), part(8, 2))?.and_hms_opt(part(11, 2), part(14, 2), 0)
    }

    /// The dates that a text in another spelling may mean. A correction that drops part of the text is unsafe.
    fn corrections(self, text: &str) -> Vec<(String, Applicability)> {
        let text = simplified(text);
        let mut corrections = Vec::new();
        for spelling in DAY_SPELLINGS {
            let Ok((day, rest)) = NaiveDate::parse_and_remainder(&text, spelling) else { continue };
            let (time, dropped) = time_of(rest).map_or((None, rest), |(time, rest)| (Some(time), rest));
            let (meant, drops_time) = match (self, time) {
                (DateForm::Date, _) => (day.to_string(), time.is_some()),
                (DateForm::DateTime, Some(time)) => {
                    (format!("{day} {:02}:{:02}", time.hour(), time.minute()), time.second() != 0)
                }
                (DateForm::DateTime, None) => continue,
            };
            // After a time, what is left is a fraction of a second or a zone.
            if day.year() >= 1000 && (dropped.is_empty() || time.is_some() && !dropped.trim().contains(' ')) {
                corrections.push((
                    meant,
                    if drops_time || !dropped.is_empty() { Applicability::Unsafe } else { Applicability::Safe },
                ));
            }
        }
        corrections.dedup();
        corrections
    }
}

fn time_of(rest: &str) -> Option<(NaiveTime, &str)> {
    let rest = rest.strip_prefix(" at ").or(rest.strip_prefix([' ', 'T', 't', '_']))?;
    TIME_SPELLINGS.iter().find_map(|spelling| NaiveTime::parse_and_remainder(rest, spelling).ok())
}

/// Removes what does not affect the date: quotes, commas, the weekday, `th`, and the choice of separator.
fn simplified(text: &str) -> String {
    let dashed = text.trim_matches(['“', '”', '‘', '’', '`']).replace(['/', '.', '‐', '‑', '–'], "-");
    let words = dashed
        .split(|c: char| c.is_whitespace() || c == ',')
        .filter(|word| !word.is_empty() && word.parse::<chrono::Weekday>().is_err());
    let plain = words.map(|word| {
        let ordinal = ["st", "nd", "rd", "th"].iter().find_map(|suffix| word.strip_suffix(suffix));
        match ordinal.filter(|day| day.parse::<u8>().is_ok()).unwrap_or(word).trim_end_matches('-') {
            "Sept" => "Sep".into(),
            compact if compact.len() == 8 && compact.bytes().all(|byte| byte.is_ascii_digit()) => {
                [&compact[..4], &compact[4..6], &compact[6..]].join("-")
            }
            word => word.to_owned(),
        }
    });
    plain.collect::<Vec<_>>().join(" ")
}
