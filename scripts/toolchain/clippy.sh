#!/bin/sh
# As RUSTC_WORKSPACE_WRAPPER, lints our crates while it compiles them. `cargo clippy` would go through
# every dependency a second time.
exec clippy-driver "$@" --deny warnings
