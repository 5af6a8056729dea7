package e2e

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/icmd"
)

// BenchmarkIdleSupervisor watches one in mount mode, where it follows commits, for 4 s in each round.
// Its agent has filled the screen's history. The time includes that of the programs that it starts on the host.
func BenchmarkIdleSupervisor(b *testing.B) {
	for _, branches := range []int{1, 5000} {
		b.Run(fmt.Sprint(branches, "-branches"), func(b *testing.B) {
			r := newRepo(b)
			r.agentScript(`for n in $(seq 20000); do printf '\033[32m%s\033[0m %080d\n' "$n" 0; done; touch printed; sleep 3000`)
			var refs strings.Builder
			for n := range branches - 1 {
				fmt.Fprintf(&refs, "create refs/heads/branch-%d main\n", n)
			}
			icmd.RunCmd(r.command("git", "update-ref", "--stdin"), icmd.WithStdin(strings.NewReader(refs.String()))).Assert(b, icmd.Success)
			r.must("agent", "topic", "-y", "-d")
			eventually(b, "the agent has printed", func() bool { return r.worktree("topic").exists("printed") })
			time.Sleep(2 * time.Second)

			process := fmt.Sprint("/proc/", r.supervisors()[0])
			before, began := cpuTime(r.read(process+"/stat")), time.Now()
			for b.Loop() {
				time.Sleep(4 * time.Second)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(100*float64(cpuTime(r.read(process+"/stat"))-before)/float64(time.Since(began)), "%-of-a-core")
			for name, unit := range map[string]string{"VmRSS": "MB", "RssAnon": "MB-unshared"} {
				kilobytes, _ := strconv.ParseFloat(regexp.MustCompile(name + `:\s+(\d+)`).FindStringSubmatch(r.read(process + "/status"))[1], 64)
				b.ReportMetric(kilobytes*1024/1e6, unit)
			}
		})
	}
}

// cpuTime adds up the user and system time in /proc/PID/stat, of the process and of its children that have ended.
func cpuTime(stat string) (total time.Duration) {
	for _, field := range strings.Fields(stat)[13:17] {
		ticks, _ := strconv.Atoi(field)
		total += time.Duration(ticks) * 10 * time.Millisecond
	}
	return total
}
