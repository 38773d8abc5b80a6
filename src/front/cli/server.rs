//! `agentera server`

use clap::Args;

use super::ExitStatus;
use crate::front::server;
use crate::model::error::Result;
use crate::workspace::Workspace;

#[derive(Args)]
#[command(
    after_help = "An editor starts this command, and speaks the Language Server Protocol with it on standard input and output."
)]
pub struct Arguments {
    /// Some clients add this flag. It changes nothing
    #[arg(long, hide = true)]
    stdio: bool,
}

pub fn run(workspace: &Workspace, _: Arguments) -> Result<ExitStatus> {
    let was_shut_down = server::run(workspace)?;
    Ok(ExitStatus::failed_if(!was_shut_down))
}
