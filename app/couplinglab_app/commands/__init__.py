"""One module per command, with `add_arguments` and `main`. Its docstring is its help.

Each imports the library only inside `main`, so that `--help` answers at once.
"""
