// In a module for Go 1.21, Go 1.26 gives tickers their old behaviour.
package old

import (
	"testing"
	"time"
)

// want: deadlock
func TestHangsWithUnreadTicker(t *testing.T) {
	time.NewTicker(time.Nanosecond)
	<-make(chan int)
}

// want: pass
func TestSleepsWithUnreadTicker(t *testing.T) {
	ticker := time.NewTicker(time.Microsecond)
	defer ticker.Stop()
	time.Sleep(time.Hour)
	<-ticker.C
}
