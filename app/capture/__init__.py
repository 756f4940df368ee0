"""`audimax capture`: a hall's computer, which sends sound when the server orders it and never else."""
