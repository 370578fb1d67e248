mod causes;
mod change;
mod command;
mod degraded;
mod samples;
mod shop;
mod test_code;
