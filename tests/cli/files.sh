#!/usr/bin/env bash
# Results arrive whole or not at all, and a file that cannot be used is named.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"

# More keys than a dump merges at once, and more text than one message between ranks holds.
awk 'BEGIN { for (i = -200000; i < 200000; i++) print i "\t" i * 3 }' >rows.txt
roost build rows.txt -o t.roost --progress
says "roost: reading, "
roost dump t.roost -o dump.txt
cmp rows.txt dump.txt

echo earlier >answers.txt
chmod 600 answers.txt
ln -s answers.txt link.txt
(cat rows.txt && echo oops) >bad.txt
refuses 'bad.txt:400001: column 1: "oops"' query t.roost bad.txt -o link.txt --block-size 100000
[[ $(cat answers.txt*) == earlier ]] || fail "a failed query left its mark"
roost query t.roost rows.txt -o link.txt
cmp rows.txt answers.txt
[[ -L link.txt && $(stat -c %a answers.txt) == 600 ]] || fail "the link or the mode was lost"

refuses "would overwrite answers.txt" query t.roost answers.txt -o link.txt
refuses "would overwrite t.roost" dump t.roost -o ./t.roost
refuses "would overwrite rows.txt" build dump.txt rows.txt -o rows.txt
cmp rows.txt answers.txt

refuses "cannot write /dev/full: No space left" dump t.roost -o /dev/full
refuses "cannot write nowhere/t.roost: No such file" build rows.txt -o nowhere/t.roost
refuses "absent.txt: No such file" build rows.txt absent.txt -o t.roost
refuses "rows.txt is not a Roost table" dump rows.txt
refuses "rows.txt is not a Roost table" query rows.txt t.roost
mkfifo pipe
refuses "pipe: not a regular file" query t.roost pipe
head -c 1 pipe >/dev/null &
refuses "cannot write pipe: Broken pipe" dump t.roost -o pipe
