package gotest

// The go command never runs two processes of one package at once, so a package's
// tests, and its TestMain, may all use the same port or file. Here they do run at
// once, to use every CPU. So that a clash is never reported as a bug, a test that
// uses something outside its process, and does not pass beside another of its
// package, is tried again with the package to itself: first the schedule that
// failed, since a new search may not reach it in time, and then a whole search.

import (
	"context"
	"math"
	"sync/atomic"

	"github.com/contentionlab/contentionlab/internal/gotest/explore"
	"github.com/contentionlab/contentionlab/lab"
	"golang.org/x/sync/semaphore"
)

// wholePackage is the weight that keeps every other search out. One that shares takes 1.
const wholePackage = math.MaxInt32

const (
	clashNote      = "It did not pass beside another test of its package, but passed alone. They may use the same port or file."
	notCheckedNote = "It ran beside another test of its package, and was stopped before it could be searched alone."
)

// sharing keeps track of the searches in one package.
type sharing struct {
	access         *semaphore.Weighted
	started, ended atomic.Int64
}

func newSharing() *sharing { return &sharing{access: semaphore.NewWeighted(wholePackage)} }

// An attempt replays a token of one test, or searches the test if the token is empty.
type attempt func(token string) (explore.Report, error)

// search makes as many attempts as it takes to rule out a clash with another test.
func (s *sharing) search(ctx context.Context, token string, try attempt) (explore.Report, error) {
	if s.access.Acquire(ctx, 1) != nil {
		return explore.Report{Status: lab.Cancelled}, nil
	}
	endedBefore := s.ended.Load()
	s.started.Add(1)
	first, err := try(token)
	// Of the searches that have started by now, this one and any that overlapped it had not ended when it began.
	wasAlone := s.started.Load()-endedBefore == 1
	s.ended.Add(1)
	s.access.Release(1)
	if wasAlone || err == nil && !mayBeClash(first) {
		return first, err
	}

	if s.access.Acquire(ctx, wholePackage) != nil {
		return stopped(first), err
	}
	defer s.access.Release(wholePackage)
	again, err := tryAlone(first, token, try)
	switch again.Status {
	case lab.Cancelled:
		return stopped(first), err
	case lab.Passed:
		if !again.Skipped {
			again.Notes = append(again.Notes, clashNote)
		}
	}
	return again, err
}

func tryAlone(first explore.Report, token string, try attempt) (explore.Report, error) {
	if first.Finding != nil {
		replayed, err := try(first.Finding.Replay)
		if err != nil || replayed.Finding != nil {
			replayed.Schedules = first.Schedules
			replayed.Elapsed = first.Elapsed
			return replayed, err
		}
	}
	return try(token)
}

// mayBeClash includes a skip, since a test may skip itself if its port is taken.
func mayBeClash(report explore.Report) bool {
	passed := report.Status == lab.Passed && !report.Skipped
	return !passed && !report.Isolated && report.Status != lab.Cancelled
}

// stopped keeps what a first search found, but not as a verdict.
func stopped(first explore.Report) explore.Report {
	if first.Message != "" {
		first.Notes = append(first.Notes, notCheckedNote+" It had ended with: "+first.Message)
	}
	first.Status = lab.Cancelled
	first.Skipped = false
	return first
}
