"""What every feature builds on: values, errors, configuration, the trial and its trace, the clock, redaction."""
