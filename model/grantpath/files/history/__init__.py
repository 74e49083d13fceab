"""Past proposals in many files, under several editions of the codes."""
