package explain_test

import (
	"encoding/json"
	"fmt"

	"github.com/contentionlab/contentionlab/lab/explain"
)

// A line of `lab explain --json` is an Explanation.
func Example() {
	const line = `{"name": "sb", "threads": 2, "complete": true, "outcomes": [
		{"key": "0_0", "model": "tso", "grade": "forbidden"}, {"key": "0_1", "model": "sc"}]}`
	var e explain.Explanation
	if err := json.Unmarshal([]byte(line), &e); err != nil {
		fmt.Println(err)
	}
	if o, possible := e.Outcome("0_0"); possible {
		fmt.Println(o.Key, "needs store buffers:", o.Model == explain.TSO)
	}
	fmt.Println("faulty:", e.Faulty())
	// Output:
	// 0_0 needs store buffers: true
	// faulty: true
}
