"""Running programs, to compare or to time them."""
