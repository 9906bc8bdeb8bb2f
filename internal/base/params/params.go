// Package params reads the values that a user gives to a script's parameters.
package params

import (
	"fmt"
	"strings"
)

// Parse reads assignments of the form name=value. It refuses a name that has
// two values, since one of them would be dropped without the user's knowing.
func Parse(assignments []string) (map[string]string, error) {
	values := map[string]string{}
	for _, assignment := range assignments {
		name, value, hasValue := strings.Cut(assignment, "=")
		name = strings.TrimSpace(name)
		if !hasValue || name == "" {
			return nil, fmt.Errorf("%q needs a name and a value, as in step=3", assignment)
		}
		if first, given := values[name]; given {
			return nil, fmt.Errorf("%s is given twice, as %q and as %q; give one value", name, first, value)
		}
		values[name] = value
	}
	return values, nil
}
