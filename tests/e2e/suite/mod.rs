//! What holds across all the programs.

mod switch;
