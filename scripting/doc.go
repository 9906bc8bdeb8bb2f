// Package scripting turns a Lua script, or a litmus test, into workloads that
// can be run or explained. docs/scripts.md describes the language.
//
// The top level of a script and its four hooks are Lua 5.1, in a sandbox.
// Actors and outcome functions are compiled, and no interpreter runs in them.
//
// # From text to a result
//
// [Load] (load.go) takes these steps, each in a file of its own:
//
//  1. source.go decodes the text, and translates a litmus test to Lua.
//  2. script.go runs the top level, with the lab table of library.go. It returns
//     one table or a list of them, which suite.go takes apart.
//  3. spec.go reads a table's keys into a definition, and refuses what is wrong
//     with them. fields.go with declaration.go, actors.go, outcome.go and grades.go
//     each read a part.
//     Actors and the outcome function are compiled on the way.
//  4. plan.go applies the request's settings, which gives the engine's plan.
//
// [Workload.Run] (workload.go) hands the plan and the compiled program to the
// engine, which calls back for the hooks (hooks.go) and for the model's opinion
// (explain_run.go), and makes the verdict. [Workload.Explain] (explain.go) asks
// the model alone.
//
// A mistake is placed at its line by locate.go, and worded by mistake.go.
package scripting
