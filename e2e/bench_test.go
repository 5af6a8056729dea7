package e2e

import (
	"fmt"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

func BenchmarkStartNew(b *testing.B) { benchmarkStartNew(b, 0.6, benchStack) }

// Four of the services have a health check, and each of the others waits for one of those.
func BenchmarkFortyServices(b *testing.B) {
	stack := idleAnchor + "services:\n"
	for n := range 40 {
		setting := fmt.Sprintf("depends_on: {s%d: {condition: service_healthy}}", n%4)
		if n < 4 {
			setting = `healthcheck: {test: [CMD, "true"], interval: 1s}`
		}
		stack += fmt.Sprintf("  s%d:\n    <<: *idle\n    %s\n", n, setting)
	}
	benchmarkStartNew(b, 0.9, stack)
}

func benchmarkStartNew(b *testing.B, target float64, stack string) {
	r := newBenchRepo(b, stack)
	stock := func(n int) user { return r.in(fmt.Sprint("../stock-", n)) }
	defer r.reportMemory(b, "start", "last", "-d", "-y")
	compare(b, target, contender{
		work:  func(n int) { r.start(fmt.Sprint("ours-", n)) },
		after: func(n int) { r.must("clean", fmt.Sprint("ours-", n)) },
	}, contender{
		work: func(n int) {
			r.git("worktree", "add", stock(n).dir)
			stock(n).run("docker", "compose", "up", "-d", "--wait")
		},
		after: func(n int) { stock(n).run("docker", "compose", "down") },
	})
}

// runningStacks returns a repository whose stack is up twice: as a sandbox and with the stock Compose.
func runningStacks(b *testing.B) user {
	r := newBenchRepo(b, benchStack)
	r.start("topic")
	r.run("docker", "compose", "up", "-d", "--wait")
	b.Cleanup(func() { r.run("docker", "compose", "down") })
	return r
}

func BenchmarkStartRunning(b *testing.B) {
	r := runningStacks(b)
	defer r.reportMemory(b, "start", "topic", "-d")
	compare(b, 0.15, contender{work: func(int) { r.start("topic") }}, contender{work: func(int) { r.run("docker", "compose", "up", "-d", "--wait") }})
}

func BenchmarkExec(b *testing.B) {
	r := runningStacks(b)
	defer r.reportMemory(b, "exec", "topic", "--", "sleep", "0.2")
	compare(b, 1.1, contender{work: func(int) { r.must("exec", "topic", "--", "true") }}, contender{work: func(int) { r.run("docker", "compose", "exec", "app", "true") }})
}

// copies returns a copy-mode sandbox, and a plain container with a clone of its own.
func copies(b *testing.B, fill func(user)) (r user, container string) {
	r = newRepo(b)
	fill(r)
	r.start("topic", "--mode", "copy")
	r.git("worktree", "add", "../stock")
	container = r.run("docker", "run", "--detach", "--workdir", "/workspace", nodeImage(), "tail", "-f", "/dev/null")
	b.Cleanup(func() { r.run("docker", "rm", "--force", container) })
	r.run("docker", "exec", container, "sh", "-ec", "git init -q; git config user.name Ada; git config user.email ada@example.com")
	bundleIn(r, container)
	return r, container
}

func bundleIn(r user, container string) {
	r.git("bundle", "create", "--quiet", "../all.bundle", "stock")
	r.run("docker", "cp", "../all.bundle", container+":/tmp/")
	r.run("docker", "exec", container, "sh", "-ec", "git fetch -q /tmp/all.bundle stock; git reset -q --hard FETCH_HEAD; git clean -qfd")
}

func BenchmarkSyncInNothingNew(b *testing.B) {
	for _, files := range []struct {
		name string
		fill func(user)
	}{{"small-files", smallFiles}, {"go-sources", goSources}} {
		b.Run(files.name, func(b *testing.B) {
			r, container := copies(b, files.fill)
			compare(b, 0.4, contender{work: func(int) { r.must("sync-in", "topic") }}, contender{work: func(int) { bundleIn(r, container) }})
		})
	}
}

// BenchmarkSyncFloor has what any sync must pay for: the plugin's start, and one exec that looks at each file.
func BenchmarkSyncFloor(b *testing.B) {
	r, container := copies(b, smallFiles)
	times := map[string][]float64{}
	for b.Loop() {
		for name, command := range map[string][]string{
			"ms-docker": {"docker", "--version"}, "ms-plugin": dockerSandbox("version"),
			"ms-exec": {"docker", "exec", container, "true"}, "ms-exec-status": {"docker", "exec", container, "git", "status", "--porcelain"},
		} {
			times[name] = append(times[name], contender{work: func(int) { r.run(command...) }}.time(0))
		}
	}
	reportMedians(b, times)
}

func BenchmarkSyncOut100Commits(b *testing.B) {
	r, container := copies(b, smallFiles)
	stock := r.in("../stock")
	compare(b, 0.3, contender{
		before: func(int) { r.sh("topic", commitScript(100)) },
		work:   func(int) { r.must("sync-out", "topic") },
	}, contender{
		before: func(int) { r.run("docker", "exec", container, "sh", "-ec", "rm -rf /tmp/patches; "+commitScript(100)) },
		work: func(int) {
			r.run("docker", "exec", container, "git", "format-patch", "--quiet", "-o", "/tmp/patches", "HEAD~100")
			r.run("docker", "cp", container+":/tmp/patches", r.home)
			stock.run("sh", "-c", "git -c gc.auto=0 am --quiet ../patches/*")
		},
		after: func(int) { r.run("rm", "-r", "../patches") },
	})
	assert.Equal(b, r.git("rev-parse", "topic^{tree}"), r.git("rev-parse", "stock^{tree}"))
	r.sh("topic", commitScript(100))
	r.reportMemory(b, "sync-out", "topic")
}

// The baseline comes first and not in turn, since the other sandboxes' containers would slow it too.
func BenchmarkList50(b *testing.B) {
	r := newRepo(b)
	r.start("first")
	benchmarkList50(b, r, func(branch string) { r.start(branch) })
}

// Each sandbox has a run at work, with its container and its supervisor.
func BenchmarkList50WithAgents(b *testing.B) {
	r := newRepo(b)
	r.agentScript("echo Working; sleep 3000")
	work := func(branch string) { r.must("run", branch, "-y", "-d", "--prompt", "Work", "--idle-timeout", "0") }
	work("first")
	benchmarkList50(b, r, work)
}

func benchmarkList50(b *testing.B, r user, add func(branch string)) {
	list := contender{work: func(int) { r.must("list") }}
	var alone []float64
	for n := range 31 {
		alone = append(alone, list.time(n))
	}
	inParallel(49, 4, func(n int) { add(fmt.Sprint("more-", n)) })
	var among []float64
	for b.Loop() {
		among = append(among, list.time(0))
	}
	report(b, 2, among, alone)
}

// BenchmarkSurvey has 100 sandboxes against 10. Of each ten, one runs, one is merged, one has
// no commit and the rest have one, and the base has moved on since they began.
func BenchmarkSurvey(b *testing.B) {
	r := newRepo(b)
	r.grow(200, 20)
	addSandboxes := func(first, count int) {
		branch := func(n int) string { return fmt.Sprint("topic-", first+n) }
		inParallel(count, 4, func(n int) {
			r.start(branch(n))
			if n%10 != 1 {
				r.worktree(branch(n)).commit(branch(n)+".txt", "Work")
			}
			if n%10 != 0 {
				r.must("stop", branch(n))
			}
		})
		for n := 2; n < count; n += 10 {
			r.git("merge", "--no-ff", "--no-edit", branch(n))
		}
	}
	commands := map[string][]string{"doctor": {"doctor"}, "prune": {"prune", "--dry-run"}}
	addSandboxes(0, 10)
	withTen := map[string][]float64{}
	for name, args := range commands {
		for n := range 15 {
			withTen[name] = append(withTen[name], contender{work: func(int) { r.must(args...) }}.time(n))
		}
	}
	addSandboxes(10, 90)
	assert.Equal(b, strings.Count(r.must("prune", "--dry-run"), "merged into main"), 10)
	for name, args := range commands {
		b.Run(name, func(b *testing.B) {
			var withHundred []float64
			for b.Loop() {
				withHundred = append(withHundred, contender{work: func(int) { r.must(args...) }}.time(0))
			}
			report(b, 3, withHundred, withTen[name])
			r.reportMemory(b, args...)
		})
	}
}

// BenchmarkGrowth has no baseline. Memory is the plugin's own peak, without git's.
func BenchmarkGrowth(b *testing.B) {
	for _, size := range []struct{ files, commits int }{{5000, 100}, {50_000, 100}, {5000, 10_000}, {50_000, 10_000}} {
		for _, mode := range []string{"mount", "copy"} {
			b.Run(fmt.Sprintf("%d-files/%d-commits/%s", size.files, size.commits, mode), func(b *testing.B) { benchmarkGrowth(b, size.files, size.commits, mode) })
		}
	}
}

func benchmarkGrowth(b *testing.B, files, commits int, mode string) {
	r := newRepo(b)
	r.grow(files, commits)
	times, peak := map[string][]float64{}, int64(0)
	measure := func(name string, args ...string) {
		took := contender{work: func(int) { peak = max(peak, r.background(args...).pluginPeakMemory()) }}.time(0)
		times[name] = append(times[name], took)
	}
	for n := 0; b.Loop(); n++ {
		branch := fmt.Sprint("topic-", n)
		measure("ms-start", "start", branch, "-d", "-y", "--mode", mode)
		r.must("sync-in", branch)
		measure("ms-sync-in", "sync-in", branch)
		r.run("docker", "exec", r.container(branch, "workspace"), "sh", "-ec", commitScript(1))
		measure("ms-sync-out", "sync-out", branch)
		r.must("clean", branch, "--worktree", "--force")
	}
	reportMedians(b, times)
	b.ReportMetric(float64(peak)/1e6, "MB-peak")
}
