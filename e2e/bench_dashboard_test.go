package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
)

// BenchmarkIdleDashboard watches one with 50 sandboxes for 4 s in each round. The time includes that of the
// programs that it starts, one of which follows the selected agent.
func BenchmarkIdleDashboard(b *testing.B) {
	for _, agents := range []int{0, 5} {
		b.Run(fmt.Sprint(agents, "-agents"), func(b *testing.B) {
			r := newRepo(b)
			r.grow(500, 1)
			r.agentScript("echo Working; sleep 3000")
			inParallel(50, 4, func(n int) {
				if branch := fmt.Sprint("topic-", n); n < agents {
					r.must("run", branch, "-y", "-d", "--prompt", "Work", "--idle-timeout", "0")
				} else {
					r.start(branch)
				}
			})
			ui := r.dashboard(120, 160)
			ui.see(`(?s)(running[^\n]*\+0 -0.*){50}`)
			time.Sleep(3 * time.Second)

			before, began := cpuTimeBelow(ui.cmd.Process.Pid), time.Now()
			for b.Loop() {
				time.Sleep(4 * time.Second)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(100*float64(cpuTimeBelow(ui.cmd.Process.Pid)-before)/float64(time.Since(began)), "%-of-a-core")
			b.ReportMetric(2, "target")
			time.AfterFunc(100*time.Millisecond, func() { ui.send("q") })
			b.ReportMetric(float64(ui.pluginPeakMemory())/1e6, "MB")
		})
	}
}

// cpuTimeBelow is cpuTime for a process and all that live below it.
func cpuTimeBelow[T int | string](pid T) (total time.Duration) {
	if stat, err := os.ReadFile(fmt.Sprint("/proc/", pid, "/stat")); err == nil {
		total = cpuTime(string(stat))
	}
	threads, _ := filepath.Glob(fmt.Sprint("/proc/", pid, "/task/*/children"))
	for _, thread := range threads {
		children, _ := os.ReadFile(thread)
		for child := range strings.FieldsSeq(string(children)) {
			total += cpuTimeBelow(child)
		}
	}
	return total
}

// BenchmarkVersion shows what the libraries of the dashboard and the MCP server add to the start of every command.
func BenchmarkVersion(b *testing.B) {
	ours, earlier := newUser(b).install(), newUser(b)
	assert.Assert(b, os.Getenv("E2E_WITHOUT_UI") != "", "`make bench` sets E2E_WITHOUT_UI")
	earlier.run(os.Getenv("E2E_WITHOUT_UI"), "install")
	version := func(u user) contender { return contender{work: func(int) { u.must("version") }} }
	var ourTimes, baseTimes []float64
	for b.Loop() {
		for range 20 { // one takes too little time to stand out from the noise
			ourTimes, baseTimes = append(ourTimes, version(ours).time(0)), append(baseTimes, version(earlier).time(0))
		}
	}
	report(b, 1.1, ourTimes, baseTimes)
}
