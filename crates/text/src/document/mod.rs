//! A file's bytes with their encoding, BOM and line ends.
