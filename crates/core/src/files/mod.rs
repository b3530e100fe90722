//! Work on files that this PC and a device share.
