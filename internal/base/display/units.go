// Package display formats numbers for people, and makes users' text safe to
// print on a terminal.
package display

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Count writes n with thousands separators: "1,234,567".
func Count[N int | int64](n N) string {
	text := strconv.FormatInt(int64(n), 10)
	for i := len(text) - 3; i > 0 && text[i-1] != '-'; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

// Plural writes a count and its noun: "1 thread", "1,024 threads".
func Plural[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Count(n) + " " + noun + "s"
}

// List joins the first few items with commas, and counts the rest: "a, b, and 3 more".
func List(items []string, most int) string {
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return strings.Join(items[:most], ", ") + ", and " + Count(len(items)-most) + " more"
}

// Duration writes nanoseconds to three figures, in the unit that suits them: "1.25 µs".
// From 100 seconds on it writes minutes and seconds, or hours and minutes.
func Duration(ns float64) string {
	if ns < float64(100*time.Second) {
		return scaled(ns, " ns", " µs", " ms", " s")
	}
	seconds := int64(math.Round(ns / float64(time.Second)))
	if seconds < 3600 {
		return fmt.Sprintf("%d min %d s", seconds/60, seconds%60)
	}
	return fmt.Sprintf("%s h %d min", Count(seconds/3600), seconds%3600/60)
}

// Rate writes a number of events a second to three figures: "24.5 M".
func Rate(perSecond float64) string { return scaled(perSecond, "", " k", " M", " G", " T") }

// scaled writes a value in the first of the units in which it rounds to less
// than 1000. Each unit is 1000 times the one before.
func scaled(value float64, units ...string) string {
	for len(units) > 1 && value >= 999.5 {
		value /= 1000
		units = units[1:]
	}
	return ThreeFigures(value) + units[0]
}

// ThreeFigures writes three significant figures. Unlike the %.3g verb, it keeps
// trailing zeros and never uses an exponent.
func ThreeFigures(value float64) string {
	const mostDecimals = 12
	decimals := 0
	for limit := 99.95; value > 0 && value < limit && decimals < mostDecimals; limit /= 10 {
		decimals++
	}
	return strconv.FormatFloat(value, 'f', decimals, 64)
}

// Percent writes a part of a whole: "33.33%". It never rounds a part to 0% or
// to 100%, because a rare outcome is often what the reader is looking for.
func Percent(part, whole int64) string {
	share := 100 * float64(part) / float64(max(whole, 1))
	switch {
	case part < whole && share >= 99.995:
		return ">99.99%"
	case part > 0 && share < 0.0001:
		return "<0.0001%"
	case part > 0 && share < 0.01:
		return fmt.Sprintf("%.4f%%", share)
	}
	return fmt.Sprintf("%.2f%%", share)
}

// Margin writes a relative error, given as a fraction: "±2.5%", "±40%".
func Margin(fraction float64) string {
	percent := 100 * fraction
	if percent < 9.95 {
		return fmt.Sprintf("±%.1f%%", percent)
	}
	return fmt.Sprintf("±%.0f%%", percent)
}

// Change writes a relative change, given as a fraction: "+12.5%".
func Change(fraction float64) string { return fmt.Sprintf("%+.1f%%", 100*fraction) }
