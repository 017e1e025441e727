//! Narratives, signals and agents.
