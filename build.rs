//! Does at build time what would otherwise slow every start.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    if is_usual_linux_release() {
        link_unwinder_statically();
    }
    bundle("schemas", "yaml", "schemas.rs", schema)?;
    bundle("docs/rules", "md", "rules.rs", explanation)
}

/// Only the usual linker of a native GNU/Linux build is known to accept the static unwinder.
fn is_usual_linux_release() -> bool {
    let setting = |name: &str| env::var(name).unwrap_or_default();
    let has_own_linker = !setting("RUSTC_LINKER").is_empty()
        || !setting("MOLD_PATH").is_empty()
        || setting("CARGO_ENCODED_RUSTFLAGS").contains("link");
    let target = setting("TARGET");
    setting("PROFILE") == "release" && target == setting("HOST") && target.ends_with("-linux-gnu") && !has_own_linker
}

/// Saves loading libgcc_s, if the C compiler has the static archive.
fn link_unwinder_statically() {
    let archive = Command::new("cc").arg("-print-file-name=libgcc_eh.a").output();
    if archive.is_ok_and(|found| found.stdout.starts_with(b"/")) {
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
