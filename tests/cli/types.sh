#!/usr/bin/env bash
# No number is silently changed on its way into a table or out of it.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"

# build_from TEXT OPTION...: a block of a few bytes keeps a late row out of the first round.
build_from() {
  printf '%b' "$1" >in.txt
  roost build in.txt -o t.roost --block-size 8 "${@:2}"
}
ask() {
  printf '%s\n' "${@:2}" >keys.txt
  roost query "$1" keys.txt
}
# refuses_text MESSAGE TEXT OPTION...
refuses_text() {
  printf '%b' "$2" >in.txt
  refuses "$1" build in.txt -o t.roost --block-size 8 "${@:3}"
}
largest=18446744073709551615 smallest=-9223372036854775808

build_from "0 1\n$largest 5\n0 $largest\n" --keep max
roost info t.roost
printf 'format:    1\nentries:   2\nkey:       uint64\nvalue:     uint64\n' | diff - out
ask t.roost -1 0
prints "-1 -" "0 $largest"

build_from "-1 9007199254740993\n$smallest $smallest\n"
ask t.roost $largest
prints "$largest -"
roost dump t.roost
prints "$smallest $smallest" "-1 9007199254740993"

build_from '1 1\n1 2\n2 4\n2 8\n2 16\n2 32\n2 64\n2 128\n1 0.1\n3 -inf\n' --keep sum
roost dump t.roost
prints "1 3.1" "2 252" "3 -inf"

half=4611686018427387904
build_from "1 $half\n1 $half\n1 -1\n2 -$half\n2 -$half\n" --keep sum
roost dump t.roost
prints "1 9223372036854775807" "2 $smallest"
refuses_text "the sum for key 7 is about 9.22e+18" "1 $half\n7 $half\n7 $half\n" --keep sum

refuses_text "in.txt:3: column 1 has an integer of 2^63 or more here and a negative integer at in.txt:1" \
  "-1 1\n2 2\n$largest 3\nx\n"
refuses_text "in.txt:2: column 2 has a real here and an integer too long for a double at in.txt:1" \
  '1 9007199254740993\n2 0.5\n'
refuses_text "in.txt:2: column 2 has a decimal point here and a decimal comma" '1;2,5\n2;1.234\n'

build_from 'id\n5\n3\n5\n'
says "a set of 2 keys"
ask t.roost 3 4
prints "3" "4 -"

# Rows that look like comments do not vanish unsaid. The real makes build start over.
build_from '# names\nAnn,1,10\n\nBo,2,20\n#1 fan,3,30\nCy,4,40\n%%,5,50\nDi,6,0.5\n' --key 2 --value 3
says "passed over 2 comment lines among the rows, the first at in.txt:5"

build_from ''
says "in.txt: has no rows"
ask t.roost 3
prints "3 -"

# npy ORDER DATA writes three rows of two big-endian 16-bit integers.
npy() {
  printf '\x93NUMPY\x01\x00\x46\x00%-69s\n%b' \
    "{'descr': '>i2', 'fortran_order': $1, 'shape': (3, 2), }" "$2"
}
npy False '\0\01\0\012\0377\0376\0\024\01\0\0\036' >by_row.npy
npy True '\0\01\0377\0376\01\0\0\012\0\024\0\036' >by_column.npy
roost build by_row.npy by_column.npy -o t.roost --keep sum --block-size 1
roost query t.roost by_column.npy
prints "1 20" "-2 40" "256 60"
refuses "by_row.npy: column 3 is missing" query t.roost by_row.npy --key 3

exits 0 "$launch" "$ranks" "$programs/save_plain_tables"
roost dump narrow.roost
prints "7 0.1" "4294967295 -2"
ask narrow.roost -1 4294967295 4294967303 -4294967289
prints "-1 -2" "4294967295 -2" "4294967303 -" "-4294967289 -"
ask wide.roost -1 7
prints "-1 10" "7 -70"
ask voxels.roost "3 -2 1" "3 2 2"
prints "3 -2 1 2 4" "3 2 2 -"
roost dump voxels.roost
prints "3 2 1 0.5 1" "3 4294967294 1 2 4"
ask lists.roost 4294967303 7
prints "4294967303 -" "7 9" "7 -9"
roost info lists.roost
shows "at most:   5 values a key"
roost info numbered.roost
shows "next id:   2"
