//! Replays a policy and the risk model over the past.
