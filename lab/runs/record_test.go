package runs_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/contentionlab/contentionlab/lab/runs"
)

func ExamplePack() {
	batch, _ := runs.Pack([]runs.Record{{Value: int64(7), Label: "drawn", Cycle: 1}, {Value: true}})
	fmt.Println(batch.Count, string(batch.JSON))
	// Output: 2 [{"value":7,"label":"drawn","cycle":1},{"value":true,"cycle":0}]
}

func TestEveryKindOfValueSurvivesABatch(t *testing.T) {
	values := []any{int64(math.MaxInt64), int64(math.MinInt64), 0.1, 1e300, math.Inf(1), math.Inf(-1), math.NaN(), false, "7", "a\x00\n\"é"}
	var records []runs.Record
	for _, v := range values {
		records = append(records, runs.Record{Value: v})
	}
	batch, err := runs.Pack(records)
	if err != nil {
		t.Fatal(err)
	}
	back, err := batch.Unpack()
	if err != nil || len(back) != len(values) {
		t.Fatalf("got %v, %v", back, err)
	}
	for i, v := range values {
		if got, want := fmt.Sprintf("%T %[1]v", back[i].Value), fmt.Sprintf("%T %[1]v", v); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
