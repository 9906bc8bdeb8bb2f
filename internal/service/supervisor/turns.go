package supervisor

// This file carries out the runs of a comparison, which take turns. Package scaling
// says how long a turn is and when there have been enough.
//
// A round gives one pair of turns to each workload that still needs one. Each side
// has a new worker in every round. So no two turns of a run share a process, and a
// suite is loaded once a round, not once a turn.

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/estimate"
	"github.com/contentionlab/contentionlab/internal/service/queue"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/lab/scaling"
)

const (
	// turnCheckpointPeriod is the least time between two checkpoints of a run that takes turns.
	turnCheckpointPeriod = 100 * time.Millisecond
	// maxTurnLog is how many of its last lines are kept of a later turn that ends its run.
	maxTurnLog = 100
)

// A TurnTaker carries out one turn of a run at a time. Its methods are like those of a Worker.
type TurnTaker interface {
	TakeTurn(ctx context.Context, run runs.Run, turn scaling.Turn, commit func(runs.Update) error) error
	Reset()
}

// A Comparison is the runs of a comparison, and the means to carry them out.
type Comparison struct {
	// Matches holds every run of the lease. Each has its Turns.
	Matches []scaling.Match
	A, B    TurnTaker
	Limit   *float64 // of the gate, or nil
	Seed    uint64
}

// RunInTurns carries out a comparison once no other run is ahead of it. When it returns with
// no error, all of its runs have ended. Cancelling one of them cancels all that are left.
func (s Supervisor) RunInTurns(ctx context.Context, lease *queue.Lease, comparison Comparison) error {
	storeCtx, release := withGrace(ctx)
	defer release()
	ctx, stop := withStopCause(ctx, errCallerStopped)
	defer stop(nil)
	r := &turnRunner{Supervisor: s, Comparison: comparison, lease: lease, storeCtx: storeCtx, random: rand.New(rand.NewPCG(comparison.Seed, 0))}
	defer r.resetWorkers()
	var ids []int64
	for _, match := range comparison.Matches {
		r.open = append(r.open, &openMatch{Match: match, need: scaling.LongPair})
		for _, run := range runsOf(match) {
			ids = append(ids, run.ID)
		}
	}

	if err := s.WaitForTurn(ctx, slices.Min(ids), lease.Claim); err != nil && ctx.Err() == nil {
		return err
	}
	running, err := lease.ClaimRest(storeCtx)
	if err != nil {
		return err
	}
	if running < len(ids) && ctx.Err() == nil {
		stop(errCancelled)
	}
	unwatch := stopWhen(ctx, lease.AnyCancelRequested, stop, errCancelled)
	defer unwatch()

	for len(r.open) > 0 && ctx.Err() == nil {
		if err := r.runRound(ctx); err != nil {
			return err
		}
	}
	return r.abandon(asStop(context.Cause(ctx)))
}

// A turnRunner is one call of RunInTurns.
type turnRunner struct {
	Supervisor
	Comparison
	lease    *queue.Lease
	storeCtx context.Context
	random   *rand.Rand
	open     []*openMatch
}

// An openMatch is one whose runs have not ended. In memory they have the status that they would end with.
type openMatch struct {
	scaling.Match
	need     scaling.Need
	pairs    int
	storedAt time.Time
}

func runsOf(match scaling.Match) []*runs.Run {
	return slices.DeleteFunc([]*runs.Run{match.A, match.B}, func(run *runs.Run) bool { return run == nil })
}

func (r *turnRunner) resetWorkers() {
	r.A.Reset()
	r.B.Reset()
}

func (r *turnRunner) runRound(ctx context.Context) error {
	defer r.resetWorkers()
	for _, match := range r.open {
		if err := r.runPair(ctx, match); err != nil {
			return err
		}
		if ctx.Err() != nil {
			break
		}
		match.need = scaling.Nothing // A workload that has no counterpart runs once.
		if match.A != nil && match.B != nil {
			match.need = scaling.NextPair(*match.A, *match.B, r.Limit)
		}
		if err := r.store(match); err != nil {
			return err
		}
	}
	r.open = slices.DeleteFunc(r.open, func(match *openMatch) bool { return match.need == scaling.Nothing })
	return nil
}

func (r *turnRunner) runPair(ctx context.Context, match *openMatch) error {
	turn := scaling.Turn{Long: match.need == scaling.LongPair, First: match.pairs == 0, Seed: r.random.Uint64(), Workloads: len(r.Matches)}
	sides := runsOf(match.Match)
	// Whatever the first or the second turn of a pair gains, a coin gives it to either side alike.
	r.random.Shuffle(len(sides), func(i, j int) { sides[i], sides[j] = sides[j], sides[i] })
	for _, run := range sides {
		if ctx.Err() != nil {
			return nil //nolint:nilerr // being stopped is no error, and abandon ends the runs
		}
		worker := r.A
		if run == match.B {
			worker = r.B
		}
		result, err := r.takeTurn(ctx, worker, run, turn)
		if err != nil {
			return err
		}
		if turn.Long {
			run.Turns.Long = append(run.Turns.Long, match.pairs)
		}
		addTurn(&run.Result, result, turn)
	}
	match.pairs++
	return nil
}

// takeTurn returns the result of a turn, whatever becomes of its worker. An error is the store's.
// Turns repeat each other, so only the first one's output is stored, and the log of one that ends its run.
func (r *turnRunner) takeTurn(ctx context.Context, worker TurnTaker, run *runs.Run, turn scaling.Turn) (lab.Result, error) {
	var result *lab.Result
	var log []string
	var storeErr error
	request := runs.Run{Request: run.Request, Machine: run.Machine}
	workerErr := worker.TakeTurn(ctx, request, turn, func(u runs.Update) error {
		if u.Final() {
			result = u.Result
		}
		if turn.First {
			storeErr = r.commit(run.ID, runs.Update{Records: u.Records, Log: u.Log})
			return storeErr
		}
		log = append(log, u.Log...)
		log = log[max(0, len(log)-maxTurnLog):]
		return nil
	})
	if storeErr != nil {
		return lab.Result{}, storeErr
	}
	if result == nil {
		why := asStop(workerErr)
		result = &lab.Result{Status: why.Status, Message: why.Message}
	}
	if endsRun(*result) && ctx.Err() == nil {
		storeErr = r.commit(run.ID, runs.Update{Log: log})
	}
	return *result, storeErr
}

// endsRun reports whether a later turn has met a fault. Being inconclusive is none, since the turn is short and has no model.
func endsRun(turn lab.Result) bool {
	passedPlainly := turn.Status == lab.Passed && turn.Message == ""
	return !passedPlainly && turn.Status != lab.Inconclusive
}

func addTurn(sum *lab.Result, result lab.Result, turn scaling.Turn) {
	estimate.AddTurn(sum, result)
	sum.State = nil // No one state has had all the cycles.
	if turn.First || endsRun(result) {
		sum.Status = result.Status
		sum.Message = result.Message
		sum.State = result.State
	}
}

// store ends the runs of a match that needs nothing more, and gives those of any other a checkpoint if one is due.
func (r *turnRunner) store(match *openMatch) error {
	if match.need != scaling.Nothing && time.Since(match.storedAt) < turnCheckpointPeriod {
		return nil
	}
	match.storedAt = time.Now()
	for _, run := range runsOf(match.Match) {
		result := withTurnsNote(run.Result)
		if match.need != scaling.Nothing {
			result.Status = lab.Running
		}
		if err := r.commit(run.ID, runs.Update{Result: &result}); err != nil {
			return err
		}
	}
	return nil
}

func withTurnsNote(result lab.Result) lab.Result {
	if len(result.Sets) > 0 && len(result.Sets[0].Samples) > 1 {
		note := fmt.Sprintf("this is side %s of a comparison, summed over %s that each began with a fresh state; the latencies, records and log are the first turn's",
			result.Turns.Side, display.Plural(len(result.Sets[0].Samples), "turn"))
		result.Notes = append(slices.Clone(result.Notes), note)
	}
	return result
}

// abandon ends the runs that are left, with all that they have measured.
func (r *turnRunner) abandon(why lab.Stop) error {
	for _, match := range r.open {
		for _, run := range runsOf(match.Match) {
			if len(run.Sets) == 0 { // It may have been cancelled in the queue, and then takes no commit.
				if err := r.lease.End(r.storeCtx, run.ID, why); err != nil {
					return err
				}
				continue
			}
			result := withTurnsNote(run.Result)
			if result.Status != lab.Failed && result.Status != lab.Hung {
				result.Status = why.Status
				result.Message = why.Message
			}
			if err := r.commit(run.ID, runs.Update{Result: &result}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *turnRunner) commit(id int64, u runs.Update) error {
	if u.Result == nil && u.Records.Count == 0 && len(u.Log) == 0 {
		return nil
	}
	if err := r.lease.Commit(r.storeCtx, id, u); err != nil {
		return err
	}
	if r.Events.Updated != nil {
		r.Events.Updated(id, u)
	}
	return nil
}
