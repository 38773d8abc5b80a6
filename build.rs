//! Bundles every file in `schemas/`, both as written and as JSON, which loads far faster at start-up.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=schemas");
    let mut paths = fs::read_dir("schemas")?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "yaml"));
    paths.sort();

    let mut table = String::from("[\n");
    for path in paths {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let yaml = fs::read_to_string(&path)?;
        let data: serde_json::Value = serde_yaml::from_str(&yaml).map_err(|error| format!("{name}: {error}"))?;
        writeln!(table, "Bundled {{ name: {name:?}, yaml: {yaml:?}, json: {:?} }},", data.to_string())?;
    }
    table.push(']');
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("schemas.rs"), table)?)
}
