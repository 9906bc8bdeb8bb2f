// Package engine runs threads against each other, in stress, lockstep or throughput mode.
//
// It knows nothing of Lua or of Go workloads: both reach it as a [Subject], with
// a [Plan] that says how to run it. [Execute] uses three kinds of goroutine:
//
//   - Its caller's goroutine only watches. It reports progress and notices hangs,
//     and it runs no code of the subject's, so it can always return (watch.go).
//   - One driver calls the hooks and runs the sets in order (execute.go).
//   - Workers run the threads of one set.
//
// Start reading at subject.go and execute.go, then take one mode:
//
//   - lockstep.go, with barrier.go;
//   - stress.go, with schedule.go, space.go and tuner.go;
//   - throughput.go, with sample.go, drain.go, turn.go and rate.go.
//
// Under `lab test`, controlled.go takes the place of all three for Go workloads.
//
// A hang is found in watchdog.go and described in hang.go. leak.go finds the
// goroutines that Go workloads leave behind.
//
// Workers count outcomes in a [Tally] each, and move them to the run's record
// (record.go). When the run has ended, verdict.go alone decides its status.
package engine
