package scaling_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/scaling"
)

func ExamplePoolSize() {
	fetch := func(ctx context.Context) error {
		req, _ := http.NewRequestWithContext(ctx, http.MethodGet, "http://localhost:8080/health", nil)
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			return err
		}
		return resp.Body.Close()
	}
	pool, _, err := scaling.PoolSize(context.Background(), fetch, 10*time.Second, 256)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("use %d workers, for %.0f calls a second\n", pool.Threads, pool.Rate.PerSecond)
}

func ExampleRecommend() {
	pool := scaling.Recommend([]lab.Set{
		{Copies: 2, Threads: 2, OpsPerSec: 50},
		{Copies: 4, Threads: 4, OpsPerSec: 97},
		{Copies: 8, Threads: 8, OpsPerSec: 100},
	})
	fmt.Println(pool.Threads, pool.BestThreads, pool.Rising)
	// Output: 4 8 false
}
