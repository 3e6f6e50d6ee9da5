//! Input and output for every kind of file: tolerant reading, and writing that is all or nothing.

mod atomic;
mod growing;
mod json;
mod layout;
mod ledger;
mod lock;
mod mend;
mod number;
mod outputs;
mod table;
mod text;
mod words;

pub(crate) use atomic::Staged;
pub use atomic::{check_writable, write_atomic, write_bytes};
pub use growing::GrowingFile;
pub use json::{Stamp, read_json, suggest};
pub(crate) use json::{parse_json, plain_words};
pub use layout::{print_json, write_json};
pub use ledger::{LEDGER, checksum};
#[doc(hidden)]
pub use lock::FolderLock;
pub(crate) use number::{real, whole};
pub use outputs::{EARLIER, Outputs};
pub use table::{Table, read_columns, read_table};
pub(crate) use text::{Content, read_content};
pub use text::{MAX_TEXT_BYTES, garbled, read_text};
pub(crate) use words::Words;
