//! CGAN4FL on a coverage matrix: balancing, formulas and neural rankers.
