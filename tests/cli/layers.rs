//! Holds `src/` to the layers that `docs/architecture.md` describes.

use std::fs;

use regex::Regex;

use crate::sandbox::{files_in, in_package};

/// Each may use only those before it.
const LAYERS: [&str; 9] = ["text", "finding", "syntax", "edit", "model", "formats", "store", "workspace", "front"];

/// Every name and path in the code, with the groups of a `use` spelled out. A macro keeps its `!`.
fn paths_in(code: &str) -> Vec<Vec<&str>> {
    let skipped = r##"//[^\n]*|r#"(?s:.*?)"#|r"[^"]*"|"(?:\\(?s:.)|[^"\\])*"|'(?:\\.|[^'\\])'"##;
    let tokens = Regex::new(&format!(r"(?:{skipped})|(::\{{|::|\}}|[A-Za-z0-9_]+!?)")).unwrap();
    let (mut paths, mut groups, mut previous) = (Vec::<Vec<&str>>::new(), Vec::new(), "");
    for token in tokens.captures_iter(code).filter_map(|found| Some(found.get(1)?.as_str())) {
        match token {
            "::" => {}
            "::{" => groups.extend(paths.pop()),
            "}" => _ = groups.pop(),
            name if previous == "::" => paths.last_mut().unwrap().push(name),
            name => paths.push([groups.last().map_or(&[][..], Vec::as_slice), &[name]].concat()),
        }
        previous = token;
    }
    paths
}

/// Rewrites a path that starts with `super` to start with `crate`.
fn from_the_root<'a>(module: &[&'a str], path: &[&'a str]) -> Vec<&'a str> {
    match path.iter().take_while(|name| **name == "super").count() {
        0 => path.to_vec(),
        steps => [&["crate"], &module[..module.len().saturating_sub(steps)], &path[steps..]].concat(),
    }
}

fn module_of(file: &str) -> Vec<&str> {
    file.trim_end_matches(".rs").split('/').filter(|name| *name != "mod").collect()
}

/// What a file, named by its path from `src/`, does that its layer may not.
fn violations(file: &str, code: &str) -> Vec<String> {
    let module = module_of(file);
    let rank = |name: &str| LAYERS.iter().position(|layer| *layer == name);
    // Any other folder there holds what several formats share.
    let is_format = |name: &str| {
        fs::read_to_string(in_package("src/formats").join(name).join("mod.rs"))
            .is_ok_and(|code| code.contains("impl Format for") || code.contains("impl Dialect for"))
    };
    let Some(layer) = rank(module[0]) else {
        return Vec::from_iter(file.contains('/').then(|| format!("{file} is in no layer")));
    };
    // The other layers get their files, their input and the time from `Workspace`, or call a function of `store`.
    let is_pure = !["store", "front"].contains(&module[0]);
    let violation = |path: &Vec<&str>| {
        let what = match from_the_root(&module, path)[..] {
            ["crate", other, ..] if rank(other) > Some(layer) => "uses a later layer",
            ["crate", "formats", format, ..]
                if is_format(format) && matches!(module[..], ["formats", own, ..] if own != format) =>
            {
                "uses another format"
            }
            ["granit_parser" | "pulldown_cmark", ..] if module[0] != "syntax" => "names a parser",
            [.., "Disk"] | [.., "Utc" | "Local" | "SystemTime", "now"] if is_pure => "bypasses `Workspace`",
            ["std", "fs" | "process" | "env" | "net", ..]
            | [.., "io", "stdin" | "stdout" | "stderr"]
            | ["print!" | "println!" | "eprint!" | "eprintln!" | "dbg!"]
            | [.., "canonicalize" | "read_dir" | "symlink_metadata" | "try_exists"]
                if is_pure =>
            {
                "does I/O"
            }
            _ => return None,
        };
        Some(format!("{file} {what}: {}", path.join("::")))
    };
    paths_in(code).iter().filter_map(violation).collect()
}

#[test]
fn the_code_keeps_to_its_layers() {
    let files = files_in(&in_package("src"));
    let sources = files.iter().filter(|(file, _)| file.ends_with(".rs"));
    let found: Vec<String> = sources.flat_map(|(file, code)| violations(file, str::from_utf8(code).unwrap())).collect();
    assert!(found.is_empty(), "\n{}", found.join("\n"));
}

#[test]
fn each_kind_of_violation_is_noticed() {
    for (file, code, expected) in [
        ("text/a.rs", "use crate::{text::{A, B}, edit::C};", "uses a later layer: crate::edit::C"),
        ("model/mod.rs", "let c = '\"'; super::store::f(\"\")", "uses a later layer: super::store::f"),
        (
            "formats/pi/a.rs",
            "use crate::formats::{ids, pi::A, erpaval};",
            "uses another format: crate::formats::erpaval",
        ),
        ("front/a.rs", "use pulldown_cmark::Parser;", "names a parser: pulldown_cmark::Parser"),
        ("formats/a.rs", "// std::env\nuse std::{fmt, fs};", "does I/O: std::fs"),
        ("edit/a.rs", "println!(\"std::fs\")", "does I/O: println!"),
        ("workspace/a.rs", "use crate::store::disk::{self, Disk};", "bypasses `Workspace`: crate::store::disk::Disk"),
        ("workspace/a.rs", "chrono::Local::now()", "bypasses `Workspace`: chrono::Local::now"),
        ("workspace/a.rs", "read(io::stdin())", "does I/O: io::stdin"),
        ("other/a.rs", "", "is in no layer"),
    ] {
        assert_eq!(violations(file, code), [format!("{file} {expected}")]);
    }
}
