package gotest

// The go command never runs two processes of one package at once, so a package's
// tests, and its TestMain, may all use the same port or file. Here they do run at
// once, to use every CPU. So that a clash is never reported as a bug, a test that
// uses something outside its process, and does not pass beside another of its
// package, is searched again with the package to itself. That search decides.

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

// An attempt searches one test once.
type attempt func(explore.Search) (explore.Report, error)

// search makes as many attempts as it takes to rule out a clash with another test.
func (s *sharing) search(ctx context.Context, search explore.Search, try attempt) (explore.Report, error) {
	if s.access.Acquire(ctx, 1) != nil {
		return explore.Report{Status: lab.Cancelled}, nil
	}
	endedBefore := s.ended.Load()
	s.started.Add(1)
	first, err := try(search)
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
	again, err := try(search)
	// The seed gives the same schedules again, but the time may run out before the one that failed.
	if err == nil && again.Status == lab.Passed && again.Schedules < first.Schedules {
		search.Duration = 0
		search.Schedules = first.Schedules
		again, err = try(search)
	}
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
