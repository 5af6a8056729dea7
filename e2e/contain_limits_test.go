package e2e

import (
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/icmd"
)

func TestPrivilegesAndLimits(t *testing.T) {
	t.Parallel()
	const (
		privileges = `grep -E '^(CapEff|CapBnd|NoNewPrivs)' /proc/self/status | cut -f2 | xargs`
		none       = "0000000000000000 0000000000000000 1"
		hog        = "tail /dev/zero"
		// The engine can lose the event of a container that ends just as its memory runs out.
		lingeringHog = hog + " || { sleep 1; exit 137; }"
	)
	r, _ := newStackRepo(t, idleAnchor+`
services:
  large: {<<: *idle, mem_limit: 8g, mem_reservation: 1g, command: [sh, -c, "until [ -e /eat ]; do sleep 0.5; done; `+lingeringHog+`"]}
  small: {<<: *idle, deploy: {resources: {limits: {cpus: 0.5, memory: 64m}}}}
`)
	r.agentScript(`commit "$(`+privileges+`) $(cat /sys/fs/cgroup/pids.max /sys/fs/cgroup/pids/pids.max 2>/dev/null)"; `+lingeringHog,
		"limits: {cpus: 5000, memory: 128m, pids: 200}")
	assertContains(t, r.runAgent("topic", 1, "failed").Error, "ran out of memory", "limits.memory")
	assert.Equal(t, r.lastSubject("topic"), none+" 200")
	assert.Equal(t, r.sh("topic", privileges), none)
	assertFails(t, r.sandbox("network", "log", "topic"), 1, "set network.allow")

	project, capped := r.inspect("topic").Project, r.run("docker", "info", "--format", "{{.NCPU}}")+"000000000 134217728 200"
	for service, limits := range map[string]string{"workspace": capped, "large": capped, "small": "500000000 67108864 200"} {
		const format = "{{with .HostConfig}}{{.NanoCpus}} {{.Memory}} {{.PidsLimit}}{{end}}"
		assert.Equal(t, r.run("docker", "inspect", "--format", format, project+"-"+service+"-1"), limits)
	}
	assertFails(t, r.sandbox("exec", "topic", "--", "sh", "-c", hog), 137, "ran out of memory")
	assert.Equal(t, r.sandbox("exec", "topic", "--", "sh", "-c", "kill -9 $$").Assert(t, icmd.Expected{ExitCode: 137}).Stderr(), "")

	r.shIn("topic", "large", "touch /eat")
	eventually(t, "the service is killed", func() bool { return r.inspect("topic").State == "partial" })
	assertContains(t, r.must("inspect", "topic"), "out of memory")
}
