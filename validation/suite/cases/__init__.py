"""One module for each case. Its `measure` runs the scene of the same name, if it has one."""
