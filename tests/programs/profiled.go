// Writes a CPU profile and a heap profile of itself, with labels, recursion and inlined calls.
package main

import (
	"context"
	"encoding/json"
	"os"
	"runtime"
	"runtime/pprof"
	"sort"
	"strconv"
	"syscall"
)

var kept [][]byte

func label(i int) string { return strconv.Itoa(i * 7919 % 1000) }

func build(depth int) map[string]any {
	tree := map[string]any{}
	for i := 0; i < 4 && depth > 0; i++ {
		tree[label(i)] = build(depth - 1)
	}
	return tree
}

func encode(context.Context) {
	text, _ := json.Marshal(build(5))
	kept = append(kept, text)
}

func order(context.Context) {
	var words []string
	for i := 0; i < 5000; i++ {
		words = append(words, label(i))
	}
	sort.Strings(words)
}

func main() {
	runtime.MemProfileRate = 16384
	cpu, _ := os.Create(os.Args[1] + ".cpu")
	pprof.StartCPUProfile(cpu)
	for usage := (syscall.Rusage{}); usage.Utime.Nano() < 5e8; syscall.Getrusage(0, &usage) {
		pprof.Do(context.Background(), pprof.Labels("job", "encode", "tier", "gold"), encode)
		pprof.Do(context.Background(), pprof.Labels("job", "order"), order)
	}
	pprof.StopCPUProfile()
	runtime.GC()
	heap, _ := os.Create(os.Args[1] + ".heap")
	pprof.WriteHeapProfile(heap)
}
