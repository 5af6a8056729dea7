package e2e

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/icmd"
)

// benchStack is three quick services, one of which waits on another's health check.
const benchStack = idleAnchor + `
services:
  db:
    <<: *idle
    healthcheck: {test: [CMD, "true"], interval: 250ms}
  cache: *idle
  app:
    <<: *idle
    depends_on: {db: {condition: service_healthy}}
`

// newBenchRepo also installs the stock Compose as a plugin, so that both sides pay for the docker CLI.
func newBenchRepo(b *testing.B, compose string) user {
	b.Helper()
	r, _ := newStackRepo(b, compose)
	assert.NilError(b, os.Symlink(os.Getenv("E2E_COMPOSE"), filepath.Join(r.home, ".docker", "cli-plugins", "docker-compose")))
	return r
}

// contender is one side of a comparison. Only work is timed.
type contender struct{ before, work, after func(n int) }

// time returns milliseconds.
func (c contender) time(n int) float64 {
	if c.before != nil {
		c.before(n)
	}
	if c.after != nil {
		defer c.after(n)
	}
	began := time.Now()
	c.work(n)
	return time.Since(began).Seconds() * 1000
}

// compare runs both in turn, after a round to warm up, and reports their medians.
func compare(b *testing.B, target float64, ours, baseline contender) {
	b.Helper()
	_, _ = ours.time(0), baseline.time(0)
	var ourTimes, baseTimes []float64
	for n := 1; b.Loop(); n++ {
		ourTimes, baseTimes = append(ourTimes, ours.time(n)), append(baseTimes, baseline.time(n))
	}
	report(b, target, ourTimes, baseTimes)
}

func report(b *testing.B, target float64, ours, baseline []float64) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(ours), "ms")
	b.ReportMetric(median(baseline), "ms-baseline")
	b.ReportMetric(median(ours)/median(baseline), "ratio")
	b.ReportMetric(target, "target")
	b.ReportMetric(spread(ours), "ms-spread")
	b.ReportMetric(spread(baseline), "ms-spread-baseline")
}

// reportMemory runs one more command, untimed, since watching its memory slows it down.
func (u user) reportMemory(b *testing.B, args ...string) {
	b.ReportMetric(float64(u.background(args...).pluginPeakMemory())/1e6, "MB-peak")
}

func reportMedians(b *testing.B, times map[string][]float64) {
	b.ReportMetric(0, "ns/op")
	for name, values := range times {
		b.ReportMetric(median(values), name)
		b.ReportMetric(spread(values), name+"-spread")
	}
}

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

// spread is half the distance between the quartiles.
func spread(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)*3/4] - sorted[len(sorted)/4]) / 2
}

// grow adds files of about 1 KB to main in one commit, and then commits that each change one.
func (u user) grow(files, commits int) {
	u.t.Helper()
	var stream strings.Builder
	write := func(file, version int) {
		var text strings.Builder
		for line := range 30 {
			fmt.Fprintf(&text, "value_%d_%d = compute(%d, %d)\n", file, line, file*line*7919%1000003, version*(line/29))
		}
		fmt.Fprintf(&stream, "M 644 inline src/%d/%d.txt\ndata %d\n%s\n", file/100, file, text.Len(), &text)
	}
	for n := range commits {
		fmt.Fprintf(&stream, "commit refs/heads/main\ncommitter Ada <ada@example.com> %d +0000\ndata 6\nChange\n", 1700000000+n)
		if n > 0 {
			write(n*31%files, n)
			continue
		}
		stream.WriteString("from refs/heads/main^0\n")
		for file := range files {
			write(file, 0)
		}
	}
	icmd.RunCmd(u.command("git", "fast-import", "--quiet"), icmd.WithStdin(strings.NewReader(stream.String()))).Assert(u.t, icmd.Success)
	u.git("reset", "--quiet", "--hard")
}

func smallFiles(u user) { u.grow(5000, 100) }

// goSources commits the first 5,000 .go files of Go's own source, as a repository of real code.
func goSources(u user) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	assert.NilError(u.t, err)
	u.run("sh", "-ec", `find "$0/src/" -type f -name '*.go' | LC_ALL=C sort | head -n 5000 | xargs cp --parents -t .`, strings.TrimSpace(string(root)))
	u.git("add", "--all")
	u.git("-c", "gc.auto=0", "commit", "--quiet", "--message", "Add real code")
	u.git("gc", "--quiet")
}

// commitScript makes count commits, which each change one file.
func commitScript(count int) string {
	return fmt.Sprintf(`for n in $(seq %d); do echo "$n" >>"src/0/$((n %% 100)).txt"; git -c gc.auto=0 commit -qam "Change $n"; done`, count)
}
