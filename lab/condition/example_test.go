package condition_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/contentionlab/contentionlab/lab/condition"
	"github.com/contentionlab/contentionlab/store"
)

func ExampleWait() {
	s, err := store.Open("not made yet/lab.db")
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 50*time.Millisecond)
	defer cancel()
	answer, err := condition.Wait(ctx, s, condition.Query{Name: "counter", Until: "count >= 1000000", FailIf: "forbidden > 0"})
	fmt.Println(answer.Verdict, err)
	// Output: timed_out <nil>
}
