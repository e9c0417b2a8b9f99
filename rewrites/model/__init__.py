"""What every stage talks about: affine expressions, statements and schedules."""
