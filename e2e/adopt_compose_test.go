package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

const everydayStack = idleAnchor + `
services:
  api:
    build: {context: ., args: {BASE: "${IDLE_IMAGE}"}}
    user: "${HOST_USER}"
    command: [sh, -c, "git -C /app log -1 --format=%s >/logs/first; exec tail -f /dev/null"]
    stop_signal: SIGKILL
    environment: [WORD]
    volumes: ["${PWD}:/app", /app/packages, "./logs:/logs"]
  db: {<<: *idle, environment: [WORD], volumes: ["data:/data"]}
  seed: {<<: *idle, profiles: [tools], volumes: ["data:/data"]}
volumes: {data: {}}
`

const everydayDockerfile = `ARG BASE
FROM ${BASE}
COPY . /app
RUN mkdir -p /app/packages && cp /app/wanted /app/packages/installed && git -C /app describe --tags >/version
`

func TestASandboxDoesWhatStockComposeDoes(t *testing.T) {
	t.Parallel()
	r := newProject(t, map[string]string{
		"compose.yaml": everydayStack, "Dockerfile": everydayDockerfile, "wanted": "one", "src/main": "",
		".gitignore": "logs/\npackages/\n.env\n", ".env": "WORD=before\n",
	})
	r = r.with("IDLE_IMAGE="+nodeImage(), "HOST_USER="+r.run("id", "-u"))
	r.git("tag", "v1")
	assertContains(t, r.in("src").start("topic").Stderr(), "add the line `.worktrees` to .dockerignore", "add to .worktreeinclude")
	host := r.worktree("topic")
	eventually(t, "the service has logged", func() bool { return host.exists("logs/first") && host.read("logs/first") != "" })
	assert.Equal(t, host.read("logs/first"), "Add the project")
	assert.Equal(t, r.shIn("topic", "api", "cat /version /app/packages/installed"), "v1\none")

	r.must("compose", "topic", "--", "run", "--rm", "seed", "sh", "-c", "echo seeded >/data/file")
	assert.Equal(t, r.runningServices("topic"), "api db workspace")

	others := []string{r.container("topic", "db"), r.container("topic", "workspace")}
	started := r.startTimes(others)
	r.write(".env", "WORD=after\n")
	host.commit("wanted", "two")
	r.in("src").must("restart", "topic", "api", "--build", "--renew-volumes")
	assert.Equal(t, r.shIn("topic", "api", "echo $WORD; cat /app/packages/installed"), "after\ntwo")
	assert.Equal(t, r.startTimes(others), started)

	r.shIn("topic", "db", "test $WORD = before")
	r.must("exec", "topic", "--service", "api", "--user", "0", "--", "rm", "/app/packages/installed")
	r.must("compose", "topic", "--", "--profile", "tools", "up", "--detach", "--renew-anon-volumes", "api", "seed")
	assert.Equal(t, r.shIn("topic", "api", "cat /app/packages/installed"), "two")
	assert.Equal(t, r.shIn("topic", "seed", "cat /data/file"), "seeded")
}

// randomProject returns the files and the shell's variables of a Compose project, which draws on each source of a value.
func randomProject(random *rand.Rand) (files map[string]string, shell []string) {
	maybe := func(text string) string { return []string{"", text}[random.IntN(2)] }
	oneOf := func(texts ...string) string { return texts[random.IntN(len(texts))] }
	values := func(source string) string {
		return maybe("A=a-"+source+"\n") + maybe("B='b "+source+"'\n") + maybe("export C=${A:-none}+"+source+"\r\n") +
			oneOf("", "", "COMPOSE_PROFILES=tools\n", "COMPOSE_PROFILES=\"debug, tools\"\n")
	}
	services := func(prefix string) string {
		yaml := "services:\n"
		for n := range 1 + random.IntN(3) {
			yaml += fmt.Sprintf("  %s%d:\n    image: image-${A:-none}\n    command: [echo, \"${B-unset}\"]\n", prefix, n) +
				"    environment: [B, \"C=${C:+set $C}\"" + maybe(", D=inline") + "]\n" +
				maybe("    env_file: [service.env, {path: absent.env, required: false}]\n")
			if n > 0 {
				yaml += oneOf("", "    profiles: [tools]\n", "    profiles: [debug, other]\n")
			}
		}
		return yaml
	}
	files = map[string]string{
		"compose.yaml": maybe("include: [part/part.yaml]\n") + services("s"), "service.env": "D=file-${A}\nE=e\n",
		"part/part.yaml": services("part"), "part/.env": values("part"), "part/service.env": "E=part\n",
		"more.yaml": services("s"), "first.env": values("first"), "second.env": values("second"),
		".env": values("dotenv") + oneOf("", "", "COMPOSE_FILE=compose.yaml:more.yaml\n"),
	}
	if maybe("override") != "" {
		files["compose.override.yaml"] = services(oneOf("s", "extra"))
	}
	shell = strings.Fields(strings.Join([]string{
		oneOf("", "", "A=shell"), oneOf("", "", "COMPOSE_PROFILES=debug", "COMPOSE_PROFILES=*", "COMPOSE_PROFILES="),
		oneOf("", "", "COMPOSE_ENV_FILES=first.env", "COMPOSE_ENV_FILES=first.env,second.env"), oneOf("", "", "COMPOSE_DISABLE_ENV_FILE=1"),
		oneOf("", "", "", "COMPOSE_FILE=more.yaml", "COMPOSE_FILE=more.yaml,compose.yaml COMPOSE_PATH_SEPARATOR=,"),
		maybe("COMPOSE_PROJECT_NAME=mine"), maybe("COMPOSE_COMPATIBILITY=true"),
	}, " "))
	return files, shell
}

type loadedProject struct {
	Services map[string]struct {
		Image       string
		Command     []string
		Environment map[string]string
	}
}

func TestWeLoadTheSameServicesAndValuesAsStockCompose(t *testing.T) {
	t.Parallel()
	base := newRepo(t)
	for seed := range uint64(25) {
		files, shell := randomProject(rand.New(rand.NewPCG(seed, 0)))
		assert.NilError(t, os.RemoveAll(base.path("compose.override.yaml")))
		for name, content := range files {
			assert.NilError(t, os.MkdirAll(filepath.Dir(base.path(name)), 0o755))
			assert.NilError(t, os.WriteFile(base.path(name), []byte(content), 0o644))
		}
		r := base.with(shell...)
		want := decode[loadedProject](t, r.stockCompose("config", "--format", "json"))

		// Compose reads our project's env files, with the same values for their ${...}, and leaves out the profiles that are off.
		generated := filepath.Join(base.home, "generated.yaml")
		assert.NilError(t, os.WriteFile(generated, []byte(r.must("config", "topic")), 0o644))
		got := decode[loadedProject](t, r.with("COMPOSE_PROFILES=").stockCompose("--file", generated, "--project-directory", ".", "config", "--format", "json"))
		delete(got.Services, "workspace")
		for _, service := range got.Services {
			delete(service.Environment, "FEATURE_NAME")
			delete(service.Environment, "ENVIRON_NAME")
		}
		assert.Assert(t, cmp.DeepEqual(got, want), "seed %d, with %q and %q", seed, shell, files)
	}
}
