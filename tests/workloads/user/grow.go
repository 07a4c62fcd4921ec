// Calls grow 1,000 times, each time in a new goroutine whose stack is too small for it.
package main

import "fmt"

//go:noinline
func fill(room []byte, number int) int {
	room[number] = 2
	return int(room[number]) * number
}

//go:noinline
func grow(number int) int {
	var room [16384]byte
	return fill(room[:], number)
}

func main() {
	results := make(chan int)
	sum := 0
	for number := 0; number < 1000; number++ {
		go func(number int) { results <- grow(number) }(number)
		sum += <-results
	}
	fmt.Println("sum", sum)
}
