#!/usr/bin/env bash
# --keep all gives back every row's value in file order, on any number of ranks.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"

# Key 0 has a third of the rows. Only the last row shows that column 3 is real.
awk 'BEGIN { for (i = 0; i < 6000; i++) print (i % 3 ? i * i % 701 - 300 : 0), i * 37 % 1009, (i < 5999 ? i % 9 : 0.5) }' >all.txt
head -n 2500 all.txt >a.txt
tail -n +2501 all.txt >b.txt

roost build a.txt b.txt -o t.roost --keep all --value 2,3 --block-size 4001
says "read 6000 rows and saved 6000 values"
roost info t.roost
shows "entries:   6000"
shows "multi:     yes; the entries are values"

tr ' ' '\t' <all.txt | sort -s -n -k1,1 >expected
ranks=$((ranks % 4 + 1)) roost dump t.roost
says "dumped 6000 values"
diff -q expected out || fail "the dump is not in the order of keys, then rows"
roost dump t.roost --unsorted
sort out | diff -q <(sort expected) - || fail "the unsorted dump has other entries"

# With the small block, key 0 has more lines than a rank writes at a time.
seq -310 410 | awk '{ print } NR % 200 == 0 { print 0 }' >keys.txt
awk 'NR == FNR { lines[$1] = lines[$1] $0 "\n"; next } { printf "%s", $1 in lines ? lines[$1] : $1 "\t-\n" }' expected keys.txt >answers
absent=$(grep -c -- '-$' answers)
for block in 300 100000; do
  roost query t.roost keys.txt --block-size $block
  diff -q answers out || fail "the answers differ from awk's"
  says "$((724 - absent)) found, $absent absent"
done

printf '1 2 30\n2 1 20\n1 2 10\n1 2 30\n' >edges.txt
roost build edges.txt -o t.roost --keep all --key 1,2
printf '2 1\n2 2\n1 2\n' >keys.txt
roost query t.roost keys.txt
prints "2 1 20" "2 2 -" "1 2 30" "1 2 10" "1 2 30"
refuses "column 3 is missing" build keys.txt -o t.roost --keep all --key 1,2
