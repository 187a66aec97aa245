//! After a change to the interface, write the header again with
//! `TICKBUS_WRITE_FILES=1 cargo test --package tickbus-c --test header`.

use std::{env, fs};

#[test]
fn the_committed_header_is_what_cbindgen_writes() {
    let config = cbindgen::Config::from_file("cbindgen.toml").unwrap();
    let bindings = cbindgen::Builder::new().with_config(config).with_src("src/lib.rs").generate();
    let mut header = Vec::new();
    bindings.unwrap().write(&mut header);
    if env::var_os("TICKBUS_WRITE_FILES").is_some() {
        fs::write("include/tickbus.h", &header).unwrap();
    }
    assert!(fs::read("include/tickbus.h").unwrap() == header, "it differs: see {}", file!());
}
