package main

import (
	"bufio"
	"io"
	"strings"
	"syscall"
	"testing"
)

func TestTheDeathOfAWorkerIsBlamedOnItsScriptAlone(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"explain", "check"} {
		ws := newWorkspace(t)
		ws.write("last.lua", briefScript)
		ws.write("victim.lua", `print("started") while true do end`)
		p := ws.command("lab", command, "--json", "--stall", "1h", "brief.lua", "victim.lua", "last.lua")
		p.Stderr = nil
		stderr := bufio.NewReader(must(p.StderrPipe()))
		p.start()
		if line := must(stderr.ReadString('\n')); line != "started\n" {
			t.Fatalf("%s printed %q", command, line)
		}
		ws.check(syscall.Kill(p.worker(), syscall.SIGKILL))

		message := string(must(io.ReadAll(stderr)))
		if !strings.HasPrefix(message, "lab: victim.lua: its worker process was killed") || strings.Count(message, "\n") != 1 {
			t.Errorf("%s printed %q", command, message)
		}
		p.exits(exitFault, `"name":"brief"`, `"name":"last"`)
	}
}

func TestCtrlCStopsAnExplanationWithoutBlamingItsScript(t *testing.T) {
	t.Parallel()
	ws := newWorkspace(t)
	ws.write("loop.lua", `while true do end`)
	p := ws.lab("explain", "--stall", "1h", "loop.lua", "brief.lua")
	p.worker() // once there is one, lab has its signal handler
	ws.check(p.Process.Signal(syscall.SIGINT))
	p.exits(exitStopped)
	if output := p.stdout.String() + p.stderr.String(); output != "" {
		t.Errorf("it printed %q", output)
	}
}
