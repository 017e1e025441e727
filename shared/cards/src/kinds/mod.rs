//! A function for each type of card, from its parsed data to its markup.

pub mod correlation;
pub mod distribution;
pub mod evolution;
pub mod flow;
pub mod ranking;
pub mod text;
pub mod whole;
pub mod work;
