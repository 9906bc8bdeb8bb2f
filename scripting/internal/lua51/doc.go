// Package lua51 makes gopher-lua a sandbox that gives the answers of Lua 5.1.
//
// gopher-lua computes wrong answers for some ordinary Lua, and its builtins have
// no limits. A fork would need a replace directive, which breaks go install. So
// this package keeps the published parser, compiler and interpreter, and works
// around their faults from outside. Each workaround has a comment that starts
// with "Trap:" and says what gopher-lua v1.1.2 would otherwise do. An example there
// shows the wrong answer after "-->". TestTraps runs those examples, and fails
// when an upgrade of gopher-lua makes a workaround unnecessary.
//
// [State.Load] takes a script through these steps:
//
//	scan.go      checks the tokens, for what the syntax tree would not show
//	parse.go     parses, and checks the size and depth of the tree
//	rewrite*.go  copies the tree into forms that gopher-lua compiles correctly
//	load.go      calls gopher-lua's compiler
//	patch.go     edits the bytecode, for what no syntax tree can say
//
// [State.Run], in state.go, runs the result. Errors get their line and Lua's
// wording in errors.go, frame.go and reword.go. The operators that the rewriter
// replaces are in operators.go, concat.go and template.go. Most other files are
// the standard library, none of which is gopher-lua's own.
//
// [Inspect] and [Resolve] walk a syntax tree for the packages that analyse scripts.
package lua51
