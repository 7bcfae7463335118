// Spends CPU time in an inlined function on a goroutine, then in the allocator and in the vDSO.
package main

import "time"

var kept [][]byte

func mix(x uint64) uint64 {
	return (x^x<<13)*(x^x>>7) | 1
}

//go:noinline
func leaf(x uint64) uint64 {
	for i := 0; i < 60000000; i++ {
		x = mix(x)
	}
	return x
}

//go:noinline
func outer(done chan uint64) {
	done <- leaf(3)
}

func main() {
	done := make(chan uint64)
	go outer(done)
	<-done
	for i := 0; i < 500000; i++ {
		kept = append(kept[:i%1000], make([]byte, 64+time.Now().Nanosecond()%64))
	}
}
