package e2e

import (
	"cmp"
	"os"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/icmd"
)

// debianImage has no git.
func debianImage() string { return cmp.Or(os.Getenv("SANDBOX_DEBIAN_IMAGE"), "debian:12.12-slim") }

// restartingAgent has the name of a container as its argument.
const restartingAgent = `
refused() {
	words=$1; shift
	if reply=$(sandbox "$@"); then echo "allowed: $*" >&2; exit 1; fi
	echo "$reply" | grep -qF -- "$words" || { echo "$*: $reply" >&2; exit 1; }
}
refused 'only the user' restart proxy
refused 'not a service that you can reach' exec "$1" true
refused 'limit of 1 MB' exec app echo $(seq 1000000 1135000 | paste -sd ,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,'\n')
[ "$(sandbox ps | cut -d' ' -f1 | xargs)" = 'SERVICE app plain' ]
[ ! -e /var/run/docker.sock ]
code=0; sandbox exec app sh -c 'touch /data/kept; exit 7' || code=$?; [ $code = 7 ]

sed -i s/approved/planted/ compose.yaml
sandbox restart plain
sandbox exec plain timeout 60 sh -c 'echo $SETTING; until [ $(wc -l </starts) = 3 ]; do sleep 0.1; done' | grep -x approved
sandbox logs plain | grep 'has started'

rm -r site app.conf token; mkdir site
for file in site/index app.conf token app/baked; do echo new >$file; done
sandbox restart --build app
sandbox exec app sh -c 'cat /site/index /app.conf /run/secrets/token /app/baked; ls /app/big /data; echo back | tee /site/made >>/app.conf' | xargs
sandbox restart app >/dev/null
cat site/made app.conf | xargs`

func TestTheUserAndTheAgentRestartAndRebuildServices(t *testing.T) {
	t.Parallel()
	r, unique := newStackRepo(t, idleAnchor+`
services:
  proxy: {<<: *idle, volumes: [./site:/site, "~/outside:/outside"]}
  plain:
    <<: *idle
    command: [sh, -c, "echo has started | tee -a /starts; exec tail -f /dev/null"]
    environment: {SETTING: approved}
  app:
    <<: *idle
    image: ${UNIQUE}:dev
    build: {context: app, dockerfile: ../app.Dockerfile, args: [IDLE_IMAGE]}
    volumes: [./site:/site, ./app.conf:/app.conf, /data]
    secrets: [token]
secrets: {token: {file: ./token}}
`)
	r.commitFiles(map[string]string{
		"site/index": "old", "app.conf": "old", "token": "old", "app/baked": "old", "app/big/skipped": "", "app/big/kept": "",
		"app/.dockerignore": "big\n!big/kept\n", "app.Dockerfile": "ARG IDLE_IMAGE\nFROM $IDLE_IMAGE\nCOPY . /app\n",
	})
	r = r.with("SANDBOX_NODE_IMAGE=" + r.variantOf(nodeImage())) // --build must leave the other tests' workspace image alone
	r.write("../outside/file", "")
	r.agentScript(restartingAgent, "share: proxy", "hooks: {postCreate: {run: cp /app/baked /data/hooked, service: app}}")
	usersTag := unique + ":dev"
	r.run("docker", "tag", nodeImage(), usersTag)
	t.Cleanup(func() { r.run("docker", "rmi", usersTag) })
	r.start("topic")
	project := r.inspect("topic").Project
	startOf := func(service string) string {
		return r.run("docker", "inspect", "--format", "{{.State.StartedAt}}", project+"-"+service+"-1")
	}

	workspaceStart := startOf("workspace")
	assertFails(t, r.sandbox("restart", "topic", "ap"), 1, `no service "ap"`)
	r.worktree("topic").write("app/baked", "edited")
	r.must("restart", "topic", "--build")
	assert.Equal(t, r.shIn("topic", "app", "echo $(cat /data/hooked) $(cat /app/baked)"), "old edited")
	assert.Equal(t, startOf("workspace"), workspaceStart)

	proxyStart := startOf("proxy")
	r.sandbox("agent", "topic", "--", project+"-app-1").
		Assert(t, icmd.Expected{Out: "new new new new /app/big: kept /data: hooked kept\nback new back\n"})
	assert.Equal(t, startOf("proxy"), proxyStart)
	assert.Equal(t, r.inspect("topic").State, "running")

	assertFails(t, r.sandbox("stop", "--all", "topic"), 125, "unexpected argument")
	r.must("stop", "--all")
	assert.Equal(t, r.inspect("topic").State, "stopped")
	r.must("clean", "topic", "--images")
	r.assertRemoved(project)
	assert.Equal(t, r.worktree("topic").read("site/made"), "back")
	imageID := func(name string) string { return r.run("docker", "inspect", "--format", "{{.Id}}", name) }
	assert.Equal(t, imageID(usersTag), imageID(nodeImage()))
}

func TestALinkSwappedInDuringTheAgentsRestartIsNotMounted(t *testing.T) {
	t.Parallel()
	r, _ := newStackRepo(t, idleAnchor+`
services:
  app:
    <<: *idle
    stop_signal: SIGTERM
    volumes: [./site:/site, ./signals:/signals]
    # It holds up its own stop, which comes after the check of the paths.
    command: [sh, -c, "cat /site/* >>/signals/seen; trap 'touch /signals/stopping; until rm /signals/swapped; do sleep 0.1; done; exit' TERM; tail -f /dev/null & wait"]
`)
	r.commitFiles(map[string]string{"site/index": "index", "signals/seen": ""})
	r.write("../outside/secret", "secret")
	r.agentScript(`
for target in "$1" .; do
	until [ -s signals/seen ]; do sleep 0.1; done
	(until rm signals/stopping 2>/dev/null; do sleep 0.1; done; mv site real; ln -s "$target" site; : >signals/seen; touch signals/swapped) &
	if sandbox restart app; then exit 1; fi
	[ ! -s signals/seen ]
	rm site; mv real site
	sandbox restart app
done
touch signals/swapped`)
	r.start("topic")
	result := r.sandbox("agent", "topic", "--", r.path("../outside")).Assert(t, icmd.Success)
	assert.Equal(t, strings.Count(result.Stdout(), "leaves the worktree through a symbolic link"), 2, result.Stdout())
}

func TestAWorkspaceLikeAServiceWithoutGit(t *testing.T) {
	t.Parallel()
	u, _ := asUnknownUser(newUser(t))
	r := u.install().initRepo("app").with("BASE=" + debianImage())
	r.commitFiles(map[string]string{
		".gitignore": "packages/\n",
		"Dockerfile": "ARG BASE\nFROM $BASE\nRUN mkdir -p /app/packages && touch /app/packages/first\nUSER nobody\n",
		"compose.yaml": `services:
  app: {build: {context: ., args: [BASE]}, command: [tail, -f, /dev/null], stop_signal: SIGKILL, volumes: [".:/app", /app/packages]}`,
		"sandbox.yaml": "workspace: {service: app}\n",
	})
	r.start("topic")
	r.sh("topic", "echo added >packages/first; git commit -q --allow-empty -m Inside")
	assert.Equal(t, r.lastSubject("topic"), "Inside")
	assert.Equal(t, r.shIn("topic", "app", "! command -v git; cat /app/packages/first"), "added")
	r.must("clean", "topic", "--images")
}

func TestTheAgentsSandboxCommandOnARemoteEngine(t *testing.T) {
	t.Parallel()
	r, host := newRemoteRepo(t)
	r = r.with("DOCKER_HOST="+host, "IDLE_IMAGE="+nodeImage())
	r.agentScript("echo new >baked; sandbox restart --build app; sandbox exec app cat /baked")
	r.commitFiles(map[string]string{
		"Dockerfile": "ARG IDLE_IMAGE\nFROM $IDLE_IMAGE\nCOPY baked /baked\n", "baked": "old",
		"compose.yaml": "services: {app: {build: {context: ., args: [IDLE_IMAGE]}, command: [tail, -f, /dev/null], stop_signal: SIGKILL}}",
	})
	r.sandbox("agent", "topic", "-y").Assert(t, icmd.Expected{Out: "\nnew\n"})
	r.must("clean", "topic", "--images")
}

func TestALinkLeftInPlaceOfABoundFolderLeadsNowhere(t *testing.T) {
	t.Parallel()
	r, _ := newStackRepo(t, idleAnchor+`
services:
  app:
    <<: *idle
    volumes: [./site:/site]
    secrets: [token]
    develop: {watch: [{path: page, action: sync, target: /site/synced}]}
secrets: {token: {file: ./token}}
`)
	r.commitFiles(map[string]string{"site/index": "index\n", "page": "old", "token": "token\n"})
	r.write("../outside/index", "outside")
	r.agentScript(`
cat /site/index /run/secrets/token
mv site real; ln -s "$1" site; echo new >page
until grep -qs new real/synced; do sleep 0.1; done`, "workspace: {service: app}")
	r.sandbox("agent", "topic", "-y", "--", r.path("../outside")).Assert(t, icmd.Expected{Out: "index\ntoken\n"})
	assert.Assert(t, !r.exists("../outside/synced"))
	assertFails(t, r.sandbox("agent", "topic"), 1, `service "workspace"`, "site")
	assertFails(t, r.sandbox("compose", "topic", "--", "ps"), 1, "symbolic link")
}
