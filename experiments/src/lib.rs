//! Reproductions of four papers on frictional contact.
