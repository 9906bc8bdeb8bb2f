// Package words puts numbers into English.
package words

import "fmt"

// Count returns a number and its noun: "1 thread", "2 threads".
func Count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
