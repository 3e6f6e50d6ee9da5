//! Output is whole or absent.

use std::{fs, io};

use signorini_formats::io::{check_writable, write_atomic, write_bytes};

use crate::support::{assert_refused, with_file};

#[test]
fn a_failed_write_keeps_the_old_file_and_leaves_nothing_else() {
    with_file("old", |path| {
        let result = write_atomic(path, |out| {
            out.write_all(&[b'x'; 1 << 20])?;
            Err(io::Error::new(io::ErrorKind::StorageFull, "the disk is full"))
        });
        assert_refused(result, "the disk is full");
        assert_eq!(fs::read_to_string(path).unwrap(), "old");
        assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
    });
}

#[test]
fn a_check_finds_bad_places_and_creates_nothing() {
    let folder = tempfile::tempdir().unwrap();
    assert_refused(check_writable(folder.path()), "is a folder");
    assert_refused(check_writable(folder.path().join("absent/out.json")), "does not exist");
    check_writable(folder.path().join("out.json")).unwrap();
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
#[cfg(unix)]
fn links_and_permissions_survive() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    with_file("old", |path| {
        let link = path.with_file_name("link");
        symlink(path, &link).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o640)).unwrap();
        write_bytes(&link, "new").unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read_to_string(path).unwrap(), "new");
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    });
}
