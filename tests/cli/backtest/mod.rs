//! `backtest`.
