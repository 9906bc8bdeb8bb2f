package runs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/lab"
)

// Statuses returns every status that a stored run can have.
func Statuses() []lab.Status {
	return []lab.Status{lab.Queued, lab.Running, lab.Passed, lab.Failed, lab.Hung, lab.Inconclusive, lab.Errored, lab.Cancelled, lab.Interrupted}
}

// ParseStatus returns the status with this exact name, or an error that lists them all.
func ParseStatus(name string) (lab.Status, error) {
	if slices.Contains(Statuses(), lab.Status(name)) {
		return lab.Status(name), nil
	}
	var names []string
	for _, status := range Statuses() {
		names = append(names, string(status))
	}
	return "", fmt.Errorf("%q is not a status; the statuses are %s", name, strings.Join(names, ", "))
}
