# What every script here builds with, so that each finds the others' work in `target`.

export CARGO_INCREMENTAL=0
# With one unit a crate the compiler does about a third less work.
export CARGO_PROFILE_DEV_CODEGEN_UNITS=1

# wgpu turns on features of `syn` and `bytemuck`, on which most dependencies stand. Every build names
# it, or those dependencies would be built twice.
workspace=(--workspace --features signorini-tests/wgpu)
