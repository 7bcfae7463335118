// Spends its time in the vDSO, which Go calls on another stack.
package main

import "time"

func main() {
	for i := 0; i < 3000000; i++ {
		time.Now()
	}
}
