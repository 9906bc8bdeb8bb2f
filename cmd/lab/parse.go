package main

// These functions read the values of flags. The flag package puts the flag and its
// text before their errors, as in `invalid value "0" for --cycles: it must be...`.

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/contentionlab/contentionlab/internal/base/duration"
)

var errZero = errors.New("it must be more than 0")

// groupedDigits matches a number with a separator before every third digit.
var groupedDigits = regexp.MustCompile(`^\d{1,3}([,_]\d{3})+$`)

// parseWhole reads a number that may be zero: 1000000, 1,000,000, 1_000_000 or 1e6.
func parseWhole(text string) (int64, error) {
	if groupedDigits.MatchString(text) {
		text = strings.NewReplacer(",", "", "_", "").Replace(text)
	}
	// An integer is tried first, because a float64 would round a large one.
	integer, err := strconv.ParseInt(text, 10, 64)
	if err == nil && integer >= 0 {
		return integer, nil
	}
	float, err := strconv.ParseFloat(text, 64)
	inRange := float >= 0 && float < math.MaxInt64
	if err == nil && inRange && float == math.Trunc(float) {
		return int64(float), nil
	}
	return 0, errors.New("it must be a whole number that is not negative, such as 1000 or 1e6")
}

// parseCount reads a number above zero.
func parseCount(text string) (int64, error) {
	count, err := parseWhole(text)
	if err == nil && count == 0 {
		return 0, errZero
	}
	return count, err
}

// parseWait reads a duration that may be zero.
func parseWait(text string) (time.Duration, error) { return duration.Parse(text) }

// parseDuration reads a duration above zero.
func parseDuration(text string) (time.Duration, error) {
	length, err := duration.Parse(text)
	if err == nil && length == 0 {
		return 0, errZero
	}
	return length, err
}
