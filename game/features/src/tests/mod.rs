//! Tests that span the types of feature. Those of one type are beside it.

mod examples;
mod limits;
mod mutations;
mod placement;
mod predicates;
mod providers;
mod versions;
