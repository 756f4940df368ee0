"""What people do to a single sentence: corrections, cuts, flags and private notes."""
