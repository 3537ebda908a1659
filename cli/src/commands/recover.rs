//! `recover`: makes a member's directory of its sealed keys and another member's committee file.

use quorate::storage::NewDirectory;
use quorate::{Member, Sealed, limits};

use super::setup::announce;
use crate::failure::{InFile, Result};
use crate::{args, files, load, ui};

pub fn recover(args: &args::Recover) -> Result {
    let committee = load::committee(&args.committee)?;
    let sealed = Sealed::from(files::read(&args.sealed, "a file of sealed keys", limits::FILE)?);
    let backend = load::backend(args.enclave.image.as_deref())?;
    Member::from_sealed(committee.clone(), &sealed, &backend).in_file(&args.sealed)?;
    NewDirectory::new(&args.dir)?.write_member(&committee, &sealed)?;
    ui::note(format_args!("{} is now a second copy of the keys; delete it", args.sealed.display()));
    announce(&committee, Some(&args.dir))
}
