# MCP launcher, format 2. Written by `migrate`, which keeps it current: do not edit it.
#
# Claude Code ignores `cwd` and `envFile`, and has no variable for the project root.
# A server that needs one of them starts through this file, with these arguments:
#
#     migrate:SERVER: [OPTION]... [NAME=VALUE]... -- COMMAND [ARGUMENT]...
#
#     --cwd=DIR       Start the server in DIR.
#     --envfile=FILE  Set the variables in FILE, which is read as data and never run.
#     --keep=NAME     Do not let FILE change NAME.
#     --no-root       Resolve paths from the current folder, and not from the root.
#
# In any argument, @ROOT@ is the project root, @HOME@ the home folder and @AT@ an @.
#
# shellcheck shell=sh disable=SC2046,SC2086,SC2163 # Lists are split on purpose.
# Git may have checked this file out with Windows line ends. If so, start again without them.
if grep -qs "$(printf '\r')" "$0"; then exec sh -c "$(tr -d '\r' <"$0")" '' "$@"; fi # (a CR may follow)

# Variables here start with mcp_, so that none replaces one that the server inherits.
# Where this script is inline, a client may expand variables in it first. So none is written
# with braces, inherited ones are quoted, and `pwd` is asked for the current folder.
mcp_tag=$1
shift

# A list is kept in one variable, with this control character after each item.
IFS=$(printf '\037')
set -f

missing() {
    printf '%s the %s is missing in %s\n' "$mcp_tag" "$1" "$(pwd)$2" >&2
    exit 1
}

# The nearest folder whose .mcp.json holds this entry; for a private entry, the repository.
find_root() (
    repository=
    here=$(pwd)
    until grep -qsF "$mcp_tag" .mcp.json; do
        if [ -z "$repository" ] && [ -e .git ]; then repository=$(pwd); fi
        if [ "$(pwd)" = / ] || ! cd .. 2>/dev/null; then
            cd "$here" || exit
            [ -z "$repository" ] || cd "$repository" || exit
            break
        fi
    done
    native_path .
)

# Under Git for Windows, programs expect C:/folder and not /c/folder.
native_path() (
    cd "$1" || exit
    if [ "$OS" = Windows_NT ]; then pwd -W; else pwd -P; fi
)

# Prints the word with its marks filled in, as a list of one item.
fill_marks() {
    awk 'BEGIN {
        rest = ARGV[1]
        marks["@ROOT@"] = ARGV[2]
        marks["@HOME@"] = ARGV[3]
        marks["@AT@"] = "@"
        while (match(rest, /@(ROOT|HOME|AT)@/)) {
            printf "%s%s", substr(rest, 1, RSTART - 1), marks[substr(rest, RSTART, RLENGTH)]
            rest = substr(rest, RSTART + RLENGTH)
        }
        printf "%s\037", rest
    }' "$1" "$mcp_root" "$mcp_home"
}

option_value() {
    printf '%s\n' "$1" | sed '1s/[^=]*=//'
}

# A git worktree lacks the ignored files, so the main checkout's copy stands in.
find_env_file() (
    file=$1
    case $file in /* | ?:*) ;; *) file=$(pwd)/$file ;; esac
    folder=$file
    below=
    while [ ! -e "$file" ] && [ "$folder" != "$(dirname "$folder")" ]; do
        below=/$(basename "$folder")$below
        folder=$(dirname "$folder")
        [ -f "$folder/.git" ] || continue
        main=$(sed -n 's|^gitdir: \(.*\)/\.git/worktrees/[^/]*$|\1|p' "$folder/.git")
        [ -n "$main" ] || continue
        case $main in /* | ?:*) file=$main$below ;; *) file=$folder/$main$below ;; esac
        break
    done
    [ -e "$file" ] && printf '%s' "$file"
)

# Prints a list of NAME=VALUE. The syntax is that of VS Code's `envFile`. Nothing is expanded.
parse_env_file() {
    LC_ALL=C awk -v kept="$mcp_kept " '
        function quoted_by(quote) {
            return quote "(\\\\.|[^" quote "\\\\])*" quote
        }
        function trimmed(text) {
            sub("^" BLANK "+", "", text)
            sub(BLANK "+$", "", text)
            return text
        }
        # A value that is quoted as a whole may span lines. This moves `at` to its last line.
        function whole_value(first,    text, last) {
            text = first
            for (last = at; last < count && text ~ /^["\047`]/ && text !~ ("^" QUOTED); last++)
                text = text "\n" lines[last + 1]
            if (text !~ ("^" QUOTED BLANK "*(#[^\n]*)?$")) return first
            at = last
            return text
        }
        function unquoted(value) {
            if (match(value, "^(" QUOTED "|[^#\"\047`])*#")) value = substr(value, 1, RLENGTH - 1)
            value = trimmed(value)
            if (value ~ /^".*"$/) {
                gsub(/\\n/, "\n", value)
                gsub(/\\r/, "\r", value)
            }
            if (value ~ /^(".*"|\047.*\047|`.*`)$/) value = substr(value, 2, length(value) - 2)
            return value
        }
        BEGIN {
            # A space, a tab or a no-break space.
            BLANK = "([ \t]|\302\240)"
            # Text in any of the three kinds of quotes. A quote after a backslash does not end it.
            QUOTED = "(" quoted_by("\"") "|" quoted_by("\047") "|" quoted_by("`") ")"
        }
        # Drop a byte order mark, and take any kind of line end.
        {
            sub(/^\357\273\277/, "")
            sub(/\r$/, "")
            gsub(/\r/, "\n")
            file = file $0 "\n"
        }
        END {
            count = split(file, lines, "\n")
            for (at = 1; at <= count; at++) {
                line = lines[at]
                sub("^" BLANK "*(export " BLANK "*)?", "", line)
                if (!match(line, "^[A-Za-z0-9_][A-Za-z0-9_.-]*" BLANK "*[=:]" BLANK "*")) continue
                value = substr(line, RLENGTH + 1)
                value = unquoted(whole_value(value))
                name = line
                sub(/[^A-Za-z0-9_.-].*/, "", name)
                if (!index(kept, " " name " ")) printf "%s=%s\037", name, value
            }
        }
    ' <"$1"
}

# The shell refuses some names and gives others a meaning. Bash would evaluate their values.
can_export() {
    case $1 in mcp_* | OPTIND=* | RANDOM=* | SRANDOM=* | SECONDS=* | HISTCMD=* | IFS=*) return 1 ;; esac
    (export "$1") 2>/dev/null
}

# An entry may start this file through a git alias, as git brings a shell to every system.
# Take back what git changed. It passes on only one signal, so end the server if git ends first.
case "$GIT_CONFIG_PARAMETERS" in *alias.mcp-launcher*)
    cd "./$GIT_PREFIX" || exit
    case "$PATH" in "$GIT_EXEC_PATH":*) PATH=$(printf '%s\n' "$PATH" | cut -d: -f2-) ;; esac
    unset GIT_EXEC_PATH GIT_PREFIX GIT_DIR GIT_WORK_TREE GIT_CONFIG_PARAMETERS
    [ "$OS" = Windows_NT ] || (sh -c '
        while kill -0 "$1" && kill -0 "$2"; do sleep 0.5; done
        kill "$1" && sleep 0.5 && kill -9 "$1"
    ' watcher $$ $PPID </dev/null >/dev/null 2>&1 &)
    ;;
esac

cd -P . || exit
mcp_root=$(find_root) || exit
mcp_home="$HOME"
if [ "$OS" = Windows_NT ]; then
    mcp_home=$(native_path "$USERPROFILE")
    # Git for Windows would rewrite arguments that look like paths.
    export MSYS2_ARG_CONV_EXCL='*'
fi

for mcp_word do
    shift
    case $mcp_word in
        *@ROOT@* | *@HOME@* | *@AT@*) set -- "$@" $(fill_marks "$mcp_word") ;;
        *) set -- "$@" "$mcp_word" ;;
    esac
done

mcp_base=$mcp_root
mcp_directory=.
mcp_env_file=
mcp_kept=
mcp_variables=
for mcp_word do
    shift
    case $mcp_word in
        --) break ;;
        --no-root) mcp_base=. ;;
        --cwd=*) mcp_directory=$(option_value "$mcp_word") ;;
        --envfile=*) mcp_env_file=$(option_value "$mcp_word") ;;
        --keep=*) mcp_kept="$mcp_kept $(option_value "$mcp_word")" ;;
        *) mcp_variables=$mcp_variables$mcp_word$IFS ;;
    esac
done

cd "$mcp_base" || exit
if [ -n "$mcp_env_file" ]; then
    mcp_found=$(find_env_file "$mcp_env_file") || missing "env file $mcp_env_file" ""
    mcp_variables=$(parse_env_file "$mcp_found")$mcp_variables || exit
fi
CDPATH='' cd -- "$mcp_directory" >/dev/null 2>&1 || missing "directory $mcp_directory" ""

# `export` keeps values out of the process list. `env` sets the names that it cannot.
mcp_for_env=
for mcp_word in $mcp_variables; do
    if can_export "$mcp_word"; then
        export "$mcp_word"
    else
        mcp_for_env=$mcp_for_env$mcp_word$IFS
    fi
done

command -v "$1" >/dev/null || missing "command $1" " and on PATH"
[ -z "$mcp_for_env" ] || exec /usr/bin/env $mcp_for_env "$@"
exec "$@"
