# shellcheck shell=bash
# Shared by the stages that try a package as a user would.
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/common.sh"

# The main job's share.
share_hash=1a3ffbee909b420d91f7be6e5fb56db71b3110d886011e877ee5786afd080100
share_blob=0305a0dbd6bf05cf16e503f3a66f78007cbf34144332ecbfc22ed95c8700383b309ace1923a0964b00000008ba939a62724c0d7581fce5\
761e9d8a0e6a1c3f924fdd8493d1115649c05eb601

# expect TEXT COMMAND...: the command succeeds, and prints the text.
expect() {
    local text=$1 output
    shift
    echo "+ $*"
    output=$("$@")
    [[ $output == *"$text"* ]] && return
    printf 'Expected "%s" in:\n%s\n' "$text" "$output"
    return 1
}

# expect_only PATTERN WHAT LINES: there are lines, and the pattern matches each of them whole.
expect_only() {
    local others
    others=$(grep -vxE "$1" <<<"${3:-(nothing)}") || return 0
    printf 'Unexpected %s:\n%s\n' "$2" "$others"
    return 1
}

# expect_share COMMAND...: this cnocl command finds the main job's share.
expect_share() {
    expect "$share_hash" "$@" scan --algo cn/0 --blob "$share_blob" --start 64 --count 16 --difficulty 60000
}
