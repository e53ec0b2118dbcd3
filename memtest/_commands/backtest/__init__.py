"""`memtest backtest`: replaying past cases in date order, each with the feedback that a person gave."""
