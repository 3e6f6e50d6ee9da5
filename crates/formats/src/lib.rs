//! File formats of frictional contact problems.
