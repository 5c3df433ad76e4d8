#!/usr/bin/env bash
# Runs an example on input made here, and compares what it prints with answers found another way.
#
#   check.sh EXAMPLE COMMAND...        such as: check.sh match_faces mpirun -n 3 ./match_faces
#
# The exit status is 77 if the example's back end cannot be had.
set -euo pipefail

example=$1
command=("${@:2}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
input=$scratch/input

# prints ARGUMENT...: the example prints what is on standard input.
prints() {
  "${command[@]}" "$@" >"$scratch/output" </dev/null
  diff - "$scratch/output"
}

# A cube of n^3 cells, each cut into six tetrahedra around its diagonal. The triangles are those of
# the bottom, and one that is no face at all.
match_faces() {
  local n=7
  awk -v n=$n 'BEGIN {
    step[0] = 1; step[1] = n + 1; step[2] = (n + 1) ^ 2
    print "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n" (n + 1) ^ 3
    for (i = 0; i < (n + 1) ^ 3; i++) print i + 1, i % step[1], int(i % step[2] / step[1]), int(i / step[2])
    print "$EndNodes\n$Elements\n" 6 * n ^ 3 + 2 * n ^ 2 + 2
    print ++id, 15, 0, 1
    print ++id, 2, 0, 1, 2, 3
    for (z = 0; z < n; z++) for (y = 0; y < n; y++) for (x = 0; x < n; x++) {
      low = 1 + x + y * step[1] + z * step[2]
      high = low + step[0] + step[1] + step[2]
      for (a = 0; a < 3; a++) for (b = 0; b < 3; b++) if (a != b) {
        print ++id, 4, 2, 9, 1, high, low + step[a], low, low + step[a] + step[b]
        if (z == 0 && a + b == 1) print ++id, 2, 1, 5, low + step[a] + step[b], low, low + step[a]
      }
    }
    print "$EndElements"
  }' >"$input"
  prints "$input" <<END
tetrahedra: $((6 * n ** 3))
edges: $((3 * n * (n + 1) ** 2 + 3 * n ** 2 * (n + 1) + n ** 3))
faces: $((12 * n ** 3 + 6 * n ** 2))
interior faces: $((12 * n ** 3 - 6 * n ** 2))
boundary faces: $((12 * n ** 2))
triangles: $((2 * n ** 2 + 1))
boundary faces among the triangles: $((2 * n ** 2))
END
}

# A block of n^3 voxels around the origin with eight points in each, a lone point and a missed one.
voxel_neighbours() {
  local n=6
  awk -v n=$n 'BEGIN {
    print "VERSION .7\nFIELDS x y z rgb\nPOINTS " 8 * n ^ 3 + 2 "\nDATA ascii\nnan nan nan 0\n50 50 50 0"
    for (x = -n; x < n; x++) for (y = -n; y < n; y++) for (z = -n; z < n; z++) print x / 4, y / 4, z / 4, 7
  }' >"$input"
  prints "$input" 0.5 <<END
points: $((8 * n ** 3 + 1))
occupied voxels: $((n ** 3 + 1))
hits: $(((3 * n - 2) ** 3 + 1))
END
}

# Counts k-mers as strings.
kmer_histogram() {
  tr -d '\r' <"$input" | awk -v k="$1" '
    BEGIN { pair["A"] = "T"; pair["T"] = "A"; pair["C"] = "G"; pair["G"] = "C" }
    /^>/ { forward = reverse = ""; next }
    {
      for (i = 1; i <= length($0); i++) {
        base = toupper(substr($0, i, 1))
        if (!(base in pair)) { forward = reverse = ""; continue }
        forward = substr(forward, length(forward) == k ? 2 : 1) base
        reverse = pair[base] substr(reverse, 1, k - 1)
        if (length(forward) == k) count[forward < reverse ? forward : reverse]++
      }
    }
    END {
      for (kmer in count) histogram[count[kmer] > 10000 ? 10001 : count[kmer]]++
      for (times in histogram) print times, histogram[times]
    }' | sort -n
}

# Records with lower case, N, CRLF, blank and short lines, bases in their names, and no last newline.
count_kmers() {
  awk 'BEGIN {
    srand(1)
    for (record = 0; record < 40; record++) {
      end = record % 2 ? "\r\n" : "\n"
      width = record % 3 ? 70 : 5
      printf ">GATTACA record %d%s%s", record, end, record % 7 ? "" : end
      for (i = int(rand() * 3000); i > 0; i--) {
        base = rand() < 0.004 ? "N" : substr("ACGTacgt", 1 + int(rand() * 8), 1)
        printf "%s%s", record % 10 == 5 ? "A" : base, i % width == 1 ? end : ""
      }
    }
    printf ">last\nACGTTGCAACGTTTGACCAGTTTACGACAGGGTACCATGA"
  }' >"$input"
  for k in 1 7 32; do
    kmer_histogram $k >"$scratch/expected"
    prints "$input" $k <"$scratch/expected"
  done
}

number_edges() {
  local n=9
  prints $n <<END
edges: $((2 * n * (n + 1)))
highest id: $((2 * n * (n + 1) - 1))
boundary edges: $((4 * n))
END
}

# The stop file is there from the start, so the first run takes one step of the three.
resume_tally() {
  local status=0
  touch "$scratch/stop"
  "${command[@]}" "$scratch/tally" 3 "$scratch/stop" </dev/null || status=$?
  ((status == 75)) || exit $((status ? status : 1))
  awk 'BEGIN {
    for (i = 0; i < 150000; i++) { square = i * i % 100003; distinct += !seen[square]++; sum += square }
    printf "samples: %d\ndistinct: %d\nsum: %.0f\n", i, distinct, sum
  }' | prints "$scratch/tally" 3 "$scratch/absent"
}

follow_particles() {
  prints <<END
particles: 200000
where the directory says: 200000
END
}

"$example"
