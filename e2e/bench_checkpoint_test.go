package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
)

// newLargeDatabase returns a sandbox whose volume has about 300 MB, most of it in one table.
func newLargeDatabase(b *testing.B) user {
	r := newPostgresRepo(b)
	r.start("topic")
	r.shIn("topic", "app", `psql -qc "alter system set max_wal_size = '32MB'" -c "alter system set min_wal_size = '32MB'" \
-c "select pg_reload_conf()"; pgbench -qi --scale 17; psql -qc checkpoint -c checkpoint`)
	return r
}

// pausedFor returns the milliseconds for which the engine has a container paused during work.
func (u user) pausedFor(container string, work func()) (total float64) {
	now := func() string { return fmt.Sprintf("%.3f", float64(time.Now().UnixMilli())/1000) }
	since := now()
	work()
	times := strings.Fields(u.run("docker", "events", "--since", since, "--until", now(), "--format", "{{.TimeNano}}",
		"--filter", "container="+container, "--filter", "event=pause", "--filter", "event=unpause"))
	for i := 0; i+1 < len(times); i += 2 {
		from, _ := strconv.ParseInt(times[i], 10, 64)
		to, _ := strconv.ParseInt(times[i+1], 10, 64)
		total += float64(to-from) / 1e6
	}
	return total
}

// The baseline is cp alone, as timed inside its container, with the database paused and the disk's queue empty.
func BenchmarkCheckpointPause(b *testing.B) {
	for name, load := range map[string]string{
		"every-table-written": "pgbench --client 2 --rate 200 --time 900",
		"one-small-table":     "psql -qc 'create table log ()'; while psql -qc 'insert into log default values'; do sleep 0.05; done",
	} {
		b.Run(name, func(b *testing.B) {
			r := newLargeDatabase(b)
			database := r.container("topic", "postgres")
			r.run("docker", "exec", "--detach", r.container("topic", "app"), "sh", "-c", load)
			copier := r.run("docker", "run", "--detach", "--volume", r.inspect("topic").Project+"_data:/from:ro", "--volume", "/to",
				nodeImage(), "tail", "-f", "/dev/null")
			defer r.run("docker", "rm", "--force", "--volumes", copier)
			var ours, baseline []float64
			for b.Loop() {
				var name string
				ours = append(ours, r.pausedFor(database, func() { name = r.must("checkpoint", "topic") }))
				b.ReportMetric(float64(r.checkpoints("topic")[0].DataSize)/1e6, "MB")
				r.must("checkpoint", "topic", name, "--delete") // so that each begins with no copy

				r.run("docker", "pause", database)
				took, err := strconv.ParseFloat(r.run("docker", "exec", copier, "sh", "-ec",
					`rm -rf /to/*; sync; from=$(date +%s%3N); cp -a /from/. /to; echo $(($(date +%s%3N) - from))`), 64)
				r.run("docker", "unpause", database)
				assert.NilError(b, err)
				baseline = append(baseline, took)
			}
			report(b, 1.2, ours, baseline)
		})
	}
}

// The baseline is the first checkpoint of the same volume.
func BenchmarkCheckpointUnchanged(b *testing.B) {
	r := newLargeDatabase(b)
	r.must("compose", "topic", "--", "stop", "postgres")
	stored := func() float64 {
		kilobytes, _ := strconv.ParseFloat(r.onStore("topic", "du -sk . | cut -f 1"), 64)
		return kilobytes / 1000
	}
	take := contender{work: func(int) { r.must("checkpoint", "topic") }}
	first, before := take.time(0), stored()
	var later []float64
	for b.Loop() {
		later = append(later, take.time(0))
	}
	reportMedians(b, map[string][]float64{
		"ms": later, "ms-first": {first}, "MB-first": {before}, "MB-added-by-all-others": {stored() - before},
	})
}

// Two repositories differ only in whether they take checkpoints. Each round leaves uncommitted work, which costs the most.
func BenchmarkCheckpointInARound(b *testing.B) {
	const rounds = 10
	for _, mode := range []string{"mount", "copy"} {
		b.Run(mode, func(b *testing.B) {
			runner := func(keep int) (user, contender) {
				r := newRepo(b)
				smallFiles(r)
				r.commitFiles(map[string]string{".gitignore": ".env\n", ".worktreeinclude": ".env\n", ".env": "KEY=1\n"})
				r.agentScript("commit Round; date +%N >draft", fmt.Sprintf("checkpoints: {keep: %d}", keep))
				r.start("topic", "--mode", mode)
				return r, contender{work: func(int) { r.runAgent("topic", 4, "iterations", "--iterations", fmt.Sprint(rounds)) }}
			}
			r, with := runner(10)
			_, without := runner(0)
			r.start("other")
			exec := contender{work: func(int) { r.must("exec", "other", "--", "true") }}
			var added, execs []float64
			for b.Loop() {
				added, execs = append(added, (with.time(0)-without.time(0))/rounds), append(execs, exec.time(0))
			}
			report(b, 0.3, added, execs)
		})
	}
}
