//! What holds across all the programs.

mod arguments;
mod catalogue;
mod layers;
mod switch;
