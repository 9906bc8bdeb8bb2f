package runs

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/base/params"
)

// MaxCombinations is the most combinations of values that a sweep may have.
const MaxCombinations = 4096

// A Parameter is a name that a script reads with lab.param, and the values that a sweep gives it.
type Parameter struct {
	Name   string   `json:"name"`
	Values []string `json:"values"`
}

// ParseSweep reads parameters as --sweep takes them: "reads=50,90,99", or "shards=1-8".
func ParseSweep(assignments []string) ([]Parameter, error) {
	var sweep []Parameter
	for _, assignment := range assignments {
		name, values, err := params.ParseList(assignment, MaxCombinations)
		if err != nil {
			return nil, err
		}
		sweep = append(sweep, Parameter{Name: name, Values: values})
	}
	return sweep, nil
}

// Combinations returns a request for each combination of the values in Sweep. The
// last parameter changes fastest. A request that has no sweep is returned alone.
func (r Request) Combinations() ([]Request, error) {
	if err := r.checkSweep(); err != nil {
		return nil, err
	}
	sweep := r.Sweep
	r.Sweep = nil
	r.Swept = nil
	for _, parameter := range sweep {
		r.Swept = append(r.Swept, parameter.Name)
	}
	requests := []Request{r}
	for _, parameter := range sweep {
		var extended []Request
		for _, request := range requests {
			for _, value := range parameter.Values {
				extended = append(extended, request.withParam(parameter.Name, value))
			}
		}
		requests = extended
	}
	return requests, nil
}

func (r Request) withParam(name, value string) Request {
	values := map[string]string{name: value}
	maps.Copy(values, r.Params)
	r.Params = values
	return r
}

func (r Request) checkSweep() error {
	// A parameter with one value adds no combination, so the limit alone would not bound their number.
	const mostParameters = 16
	if len(r.Sweep) > mostParameters {
		return fmt.Errorf("a sweep may have at most %d parameters; give those that do not vary with --set", mostParameters)
	}
	combinations := 1
	var names, sizes []string
	for _, parameter := range r.Sweep {
		if err := parameter.check(); err != nil {
			return err
		}
		if _, isSet := r.Params[parameter.Name]; isSet {
			return fmt.Errorf("%s is both set and swept; give it one of --set and --sweep", parameter.Name)
		}
		if slices.Contains(names, parameter.Name) {
			return fmt.Errorf("%s is swept twice; give all its values in one list", parameter.Name)
		}
		names = append(names, parameter.Name)
		sizes = append(sizes, display.Plural(len(parameter.Values), "value")+" of "+parameter.Name)
		combinations = min(combinations*len(parameter.Values), MaxCombinations+1) // the cap prevents an overflow
	}
	if combinations > MaxCombinations {
		return fmt.Errorf("the sweep is past the limit of %s combinations, with %s; try fewer values",
			display.Count(MaxCombinations), strings.Join(sizes, " times "))
	}
	return nil
}

func (p Parameter) check() error {
	if p.Name == "" {
		return errors.New("a parameter of the sweep has no name")
	}
	if len(p.Values) == 0 {
		return fmt.Errorf("the sweep has no values for %s", p.Name)
	}
	seen := map[string]bool{}
	for _, value := range p.Values {
		if seen[value] {
			return fmt.Errorf("the sweep has %s=%s twice; give each value once", p.Name, value)
		}
		seen[value] = true
	}
	return nil
}

// SweptNames returns the parameters that any of the runs has from a sweep, in the order in which they were given.
func SweptNames(list []Run) []string {
	var names []string
	for _, run := range list {
		for _, name := range run.Swept {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// Combination spells the values that a sweep gave the run: "reads=90, shards=4". It is empty outside a sweep.
func (r Request) Combination() string {
	pairs := make([]string, len(r.Swept))
	for i, name := range r.Swept {
		pairs[i] = name + "=" + r.Params[name]
	}
	return strings.Join(pairs, ", ")
}

// Title is the run's name, followed in a sweep by its combination: "mutex (reads=90)".
func (r Run) Title() string {
	if len(r.Swept) == 0 {
		return r.Name
	}
	return r.Name + " (" + r.Combination() + ")"
}

// Source returns where the run comes from: the package of a Go test, or else the file of a script.
func (r Request) Source() string { return cmp.Or(r.Package, r.File) }
