#!/usr/bin/env bash
# build, query and dump give what one pass of awk gives, on any number of ranks.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"

awk 'BEGIN { for (i = 0; i < 6000; i++) printf "%d %d %.3f\n", i * i % 701 - 300, i * 37 % 1009 - 500, i * 7919 % 10007 / 7 }' >all.txt
head -n 2500 all.txt >a.txt
{
  printf 'Second part\r\n\r\nid,count,weight\r\n'
  tail -n +2501 all.txt | sed 's/ /,/g; s/$/\r/'
} >b.csv

# check_rule AWK_STATEMENT OPTION...: small blocks make many rounds, which begin inside lines.
check_rule() {
  roost build a.txt b.csv -o t.roost --block-size 4001 "${@:2}"
  [[ ! -s out ]] || fail "build wrote to standard output"
  says "read 6000 rows and saved 351 keys"
  says 'b.csv: passed over lines 1 to 3 as title and header, ending with "id,count,weight"'
  awk "{ $1 }"' END { for (k in v) printf "%d\t%.17g\n", k, v[k] }' all.txt | sort -n >expected
  roost dump t.roost
  awk '{ printf "%d\t%.17g\n", $1, $2 }' out | diff -q expected - || fail "${*:2} differs from awk"
}
# shellcheck disable=SC2016 # these are awk's fields
{
  check_rule 'if (!($1 in v)) v[$1] = $2'
  check_rule 'v[$1] = $3' --keep last --value 3
  check_rule 'v[$1] += $3' --keep sum --value 3
  check_rule 'if (!($1 in v) || $2 < v[$1]) v[$1] = $2' --keep min
  check_rule 'if (!($1 in v) || $3 > v[$1]) v[$1] = $3' --keep max --value 3
  check_rule 'v[$1]++' --keep count
}

roost dump t.roost --unsorted
sort -n out | diff -q expected - || fail "the unsorted dump has other entries"

ranks=$((ranks % 4 + 1)) roost query t.roost all.txt --key 2 --block-size 4001
awk 'NR == FNR { v[$1] = $2; next } { print $2 "\t" ($2 in v ? v[$2] : "-") }' expected all.txt |
  diff -q - out || fail "the answers differ from awk's"

# Two faults in the blocks of different ranks: the one that comes first is named.
sed -i '2000s/,[^,]*,/,,/; 2300s/^/x/' b.csv
cp t.roost before.roost
refuses "b.csv:2000: column 2 is empty" build a.txt b.csv -o t.roost --block-size 4001
cmp t.roost before.roost
