package runs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/lab"
)

var statuses = []string{
	string(lab.Queued), string(lab.Running), string(lab.Passed), string(lab.Failed), string(lab.Hung),
	string(lab.Inconclusive), string(lab.Errored), string(lab.Cancelled), string(lab.Interrupted),
}

// ParseStatus returns the status with this exact name, or an error that lists them all.
func ParseStatus(name string) (lab.Status, error) {
	if !slices.Contains(statuses, name) {
		return "", fmt.Errorf("%q is not a status; the statuses are %s", name, strings.Join(statuses, ", "))
	}
	return lab.Status(name), nil
}
