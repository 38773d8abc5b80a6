//! Does at build time what would otherwise slow every start.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    link_unwinder_statically();
    bundle("schemas", "yaml", "schemas.rs", schema)?;
    bundle("docs/rules", "md", "rules.rs", explanation)
}

/// Saves loading libgcc_s. Only for a release on GNU/Linux whose own C compiler has the archive.
fn link_unwinder_statically() {
    let setting = |name| env::var(name).unwrap_or_default();
    let is_native_release =
        setting("PROFILE") == "release" && setting("HOST") == setting("TARGET") && setting("RUSTC_LINKER").is_empty();
    let has_archive = || {
        Command::new("cc")
            .arg("-print-file-name=libgcc_eh.a")
            .output()
            .is_ok_and(|found| found.stdout.starts_with(b"/"))
    };
    if is_native_release && setting("TARGET").ends_with("-linux-gnu") && has_archive() {
        println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    }
}

type Row = fn(&str, &str) -> Result<String, Box<dyn Error>>;

/// Writes an array with a row for each file of a folder.
fn bundle(folder: &str, extension: &str, output: &str, row: Row) -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={folder}");
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort();

    let mut table = String::from("[\n");
    for path in paths {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        writeln!(table, "{},", row(&name, &fs::read_to_string(&path)?)?)?;
    }
    table.push(']');
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join(output), table)?)
}

/// A schema both as written and as JSON, which loads far faster.
fn schema(name: &str, yaml: &str) -> Result<String, Box<dyn Error>> {
    let data: serde_json::Value = serde_yaml::from_str(yaml).map_err(|error| format!("{name}: {error}"))?;
    Ok(format!("Bundled {{ name: {name:?}, yaml: {yaml:?}, json: {:?} }}", data.to_string()))
}

/// A rule's page, less its heading.
fn explanation(name: &str, page: &str) -> Result<String, Box<dyn Error>> {
    let body = page.strip_prefix(&format!("# {name}")).ok_or(format!("the page of {name} lacks its heading"))?;
    Ok(format!("({name:?}, {:?})", body.trim()))
}
