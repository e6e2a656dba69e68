// A workload for perf: maps, sorting and the garbage collector, on several threads.
package main

import (
	"os"
	"sort"
	"strconv"
	"time"
)

func mix(value uint64) uint64 {
	return (value ^ value>>31) * 0x9e3779b97f4a7c15
}

func tally(seed uint64, depth int) int {
	if depth > 0 {
		return tally(mix(seed), depth-1) + 1
	}
	counts := map[string]int{}
	for vote := 0; vote < 2000; vote++ {
		seed = mix(seed + 1)
		counts["ward"+strconv.Itoa(int(seed%300))]++
	}
	wards := make([]string, 0, len(counts))
	for ward := range counts {
		wards = append(wards, ward)
	}
	sort.Strings(wards)
	return counts[wards[0]]
}

func main() {
	seconds, _ := strconv.Atoi(os.Args[1])
	deadline := time.Now().Add(time.Duration(seconds) * time.Second)
	for round := 0; time.Now().Before(deadline); round++ {
		tally(uint64(round), round%20)
	}
}
