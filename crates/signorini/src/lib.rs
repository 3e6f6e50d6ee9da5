//! A toolkit for comparing solvers of frictional contact.
