// Package examples shows lab finding bugs in published libraries. It is a
// module of its own, so that those libraries stay out of lab's go.mod.
//
//	go test -v .                  # linear.Check finds and shrinks each bug
//	go test -run '^$' -bench .    # the time to find each, and lab.Run beside go and WaitGroup
package examples
