package store_test

import (
	"context"
	"fmt"
	"log"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/store"
)

// Reading is safe while other processes write, and a missing store is empty.
func Example() {
	s, err := store.Open("no such folder/lab.db")
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close()
	failed, err := s.List(context.Background(), runs.Filter{Status: lab.Failed, Limit: 10})
	fmt.Println(len(failed), err)
	// Output: 0 <nil>
}
