//! Privacy by access control lists.

use std::fs::{self, File};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;

use windows_permissions::constants::{AceType, SeObjectType, SecurityInformation};
use windows_permissions::utilities::current_process_sid;
use windows_permissions::wrappers::{GetNamedSecurityInfo, SetNamedSecurityInfo};
use windows_permissions::{LocalBox, SecurityDescriptor};

/// The system, administrators, and two names for a file's owner. Like root, the first two can take any file anyway.
const TRUSTED: [&str; 4] = ["S-1-5-18", "S-1-5-32-544", "S-1-3-0", "S-1-3-4"];
const FILE_SHARE_DELETE: u32 = 4;

/// New files take their folder's list, so the folder must be private. One that holds other files is not changed.
pub fn create_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)?;
    if fs::read_dir(path)?.next().is_none() {
        restrict(path)?;
    }
    check_private(path)
}

pub fn create_file(path: &Path) -> io::Result<File> {
    // Not shared for reading, so that nobody opens it before it has its list.
    let file = File::options().write(true).create_new(true).share_mode(FILE_SHARE_DELETE).open(path)?;
    restrict(path)?;
    Ok(file)
}

/// Fails if other users can open the file, and says how to stop them.
pub fn check_private(path: &Path) -> io::Result<()> {
    let descriptor = GetNamedSecurityInfo(path, SeObjectType::SE_FILE_OBJECT, SecurityInformation::Dacl)?;
    let user = current_process_sid()?;
    let is_private = descriptor.dacl().is_some_and(|list| {
        let entries = (0..list.len()).filter_map(|index| list.get_ace(index));
        let allowed = entries.filter(|entry| entry.ace_type() != AceType::ACCESS_DENIED_ACE_TYPE);
        let mut holders = allowed.filter_map(|entry| entry.sid());
        holders.all(|holder| *holder == *user || TRUSTED.contains(&holder.to_string().as_str()))
    });
    if !is_private {
        return Err(io::Error::other(
            "other users can read it; remove them under Properties, Security, Advanced",
        ));
    }
    Ok(())
}

/// Gives all rights to this user and the system, for the file or all that the folder will hold, and inherits none.
fn restrict(path: &Path) -> io::Result<()> {
    let user = current_process_sid()?;
    let descriptor: LocalBox<SecurityDescriptor> =
        format!("D:P(A;OICI;FA;;;{user})(A;OICI;FA;;;SY)").parse()?;
    let parts = SecurityInformation::Dacl | SecurityInformation::ProtectedDacl;
    SetNamedSecurityInfo(path, SeObjectType::SE_FILE_OBJECT, parts, None, None, descriptor.dacl(), None)
}
