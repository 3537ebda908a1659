"""A second reader of Quorate's formats, written from docs/formats.md and not from the Rust.

It exists to test that page. It is not constant-time, and enforces none of the page's limits.
"""
