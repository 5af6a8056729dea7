package e2e

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/icmd"
)

// assertOneMessage checks for a failure that is explained in a line or two, and nothing else.
func assertOneMessage(t *testing.T, result *icmd.Result, words ...string) {
	t.Helper()
	assertFails(t, result, 1, words...)
	assert.Check(t, result.Stdout() == "" && strings.Count(result.Stderr(), "\n") <= 2, result)
}

func TestNoEngine(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	offline := r.with("DOCKER_HOST=unix://" + r.path("absent.sock"))

	assertOneMessage(t, offline.sandbox("start", "topic", "-d", "-y"), "Docker", "absent.sock")
	assert.Equal(t, r.tip("topic"), "")
	r.assertNoSandbox()
	assertContains(t, offline.must("config", "topic"), "workspace:")
}

func TestGitTooOld(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.write("../old/git", `#!/bin/sh
case " $* " in *" version "* | *" --version "*) echo "git version 2.30.2"; exit; esac
exec `+r.run("sh", "-c", "command -v git")+` "$@"`)
	r.run("chmod", "+x", "../old/git")

	old := r.with("PATH=" + r.path("../old") + ":" + r.run("printenv", "PATH"))
	assertOneMessage(t, old.sandbox("start", "topic", "-d", "-y"), "2.30", "2.38")
}

func TestNoRepositoryOrNoCommits(t *testing.T) {
	t.Parallel()
	u := newUser(t).install()
	assertOneMessage(t, u.sandbox("start", "topic", "-d", "-y"), "git repository")

	u.git("init", "empty")
	assertOneMessage(t, u.in("empty").sandbox("start", "topic", "-d", "-y"), "no commits")
}

func TestBadConfiguration(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	for yaml, words := range map[string][]string{
		"base: main\naddons: [postgres\n":  {"sandbox.yaml"},
		"base: main\ntemplat: minimal\n":   {"sandbox.yaml", "2", "templat", `"template"`},
		"template: cobol\n":                {"cobol", "minimal"},
		"addons: [oracle]\n":               {"oracle", "postgres"},
		"compose: [docker-compose.yaml]\n": {"compose"},
	} {
		r.write("sandbox.yaml", yaml)
		assertOneMessage(t, r.sandbox("start", "topic", "-d", "-y"), words...)
	}
	r.write("sandbox.yaml", "")
	assert.Equal(t, r.tip("topic"), "")
	r.assertNoSandbox()
}

func TestUnknownSandboxOrService(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.start("topic")

	for _, command := range []string{"stop", "inspect", "logs", "port", "shell", "clean"} {
		assertOneMessage(t, r.sandbox(command, "nope"), `"nope"`)
	}
	assertOneMessage(t, r.sandbox("exec", "nope", "--", "true"), `"nope"`)

	assertOneMessage(t, r.sandbox("logs", "topic", "db"), `"db"`, "workspace")
	assertOneMessage(t, r.sandbox("port", "topic", "db"), `"db"`)
	assertOneMessage(t, r.sandbox("exec", "topic", "--service", "db", "--", "true"), `"db"`, "workspace")

	r.must("stop", "topic")
	assertOneMessage(t, r.sandbox("exec", "topic", "--", "true"), "start")
}

func TestBadUsage(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	assertFails(t, r.sandbox("start"), 125, "start")
	assertFails(t, r.sandbox("start", "topic", "--wrong"), 125, "--wrong")
	assertFails(t, r.sandbox("start", "topic", "--use", "both"), 125, "--use")
	assertFails(t, r.sandbox("starx"), 125, "starx")
	assertFails(t, r.sandbox("check", "--timeout", "-1s"), 125, "--timeout")
}
