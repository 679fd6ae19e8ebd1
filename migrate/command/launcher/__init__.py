"""The forms that give a server the directory and variables that Claude Code does not.

A wrapper that only changes directory is a line of `sh` or `cmd` in the entry. Any other runs a launcher file from
`programs/`, whose heading describes its arguments. Printed JSON, add-json commands, plugins, code and other clients'
files have to stand alone, so there the launcher's text stands in the entry. Its line breaks do not pass through an
interpreter that is itself a batch file, such as pyenv-win's `python`.

Arguments, standard streams and the exit code pass through a launcher, and the server ends with it. The `sh` launcher
needs `awk` and the usual text tools.

An env file is read as VS Code reads it:

    A=one two    A: one two    export A = one two # note    all give `one two`
    A="x # y"                  the same in single quotes or backticks
    A="1\\n2"                  two lines; only double quotes have such escapes

A quoted value may span several lines, if only a comment follows its closing quote.
"""
