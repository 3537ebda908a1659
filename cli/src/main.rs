#![allow(dead_code, missing_docs)]
mod args;
mod failure;
mod files;
mod identity;
mod net;
mod text;
mod ui;
fn main() {}
