//! Formats, against readers and files that others wrote.

mod bedrock_entities;
mod common;
mod edits;
mod faults;
mod game_files;
mod readers;
mod regions;
mod versions;
