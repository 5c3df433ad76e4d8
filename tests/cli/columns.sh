#!/usr/bin/env bash
# Keys and values of several columns give what awk gives, on any number of ranks.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"

# Three key columns, an integer and a real. Quarters add up exactly, and print as awk prints them.
awk 'BEGIN { for (i = 0; i < 3000; i++) print i * i % 11 - 5, i % 7 - 3, i * 3 % 5, i * 37 % 1009 - 500, i * 79 % 101 / 4 }' >all.txt

# check_rule AWK_STATEMENT OPTION...: the statement sets a[k] and b[k].
check_rule() {
  roost build all.txt -o t.roost --block-size 4001 --key 1,2,3 "${@:2}"
  awk -v OFS='\t' '{ k = $1 OFS $2 OFS $3; new = !(k in a) }'"{ $1 }"' END { for (k in a) print k, a[k], b[k] }' all.txt |
    sort -k1,1n -k2,2n -k3,3n >expected
  roost dump t.roost
  diff -q expected out || fail "${*:2} differs from awk"
}
# shellcheck disable=SC2016 # these are awk's fields
{
  check_rule 'a[k] += $4; b[k] += $5' --keep sum --value 4,5
  check_rule 'a[k] += $4; b[k] += $1' --keep sum --value 4,1
  check_rule 'if (new || $4 < a[k]) a[k] = $4; if (new || $5 < b[k]) b[k] = $5' --keep min --value 4,5
  check_rule 'a[k] = $5; b[k] = $4' --keep last --value 5,4
  check_rule 'if (new) { a[k] = $4; b[k] = $5 }' --value 4,5
}
roost info t.roost
shows "key:       int64 x 3"
shows "value:     int64, float64"

ranks=$((ranks % 4 + 1)) roost query t.roost all.txt --key 2,1,3 --block-size 4001
awk -v OFS='\t' 'NR == FNR { v[$1, $2, $3] = $4 OFS $5; next } { print $2, $1, $3, (($2, $1, $3) in v ? v[$2, $1, $3] : "-") }' expected all.txt |
  diff -q - out || fail "the answers differ from awk's"
refuses "have 3 columns, but --key names 2" query t.roost all.txt --key 1,2

# Each column has a type of its own, unless the values are folded.
largest=18446744073709551615 odd=9007199254740993
printf '%s\n' "-1 $largest $odd 1" "-1 0 -1 0.5" >mixed.txt
roost build mixed.txt -o t.roost --key 1,2 --value 3,4 --block-size 8
roost query t.roost mixed.txt
prints "-1 $largest $odd 1" "-1 0 -1 0.5"
refuses "the integer would be rounded" build mixed.txt -o t.roost --key 1,2 --value 3,4 --keep max

# The default value is never a part of the key.
roost build mixed.txt -o t.roost --key 1,2
says "the value is column 3"
roost dump t.roost
prints "-1 0 -1" "-1 $largest $odd"
printf '4 5\n4 6\n4 5\n' >edges.txt
roost build edges.txt -o t.roost --key 1,2
says "a set of 2 keys"
roost build edges.txt -o t.roost --key 2 --keep sum
roost dump t.roost
prints "5 8" "6 4"

# The most columns that a key and a value can have.
seq -s ' ' 136 >long.txt
roost build long.txt -o t.roost --key "$(seq -s , 8)" --value "$(seq -s , 9 136)"
roost query t.roost long.txt
prints "$(cat long.txt)"
