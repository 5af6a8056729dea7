package e2e

import (
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/icmd"
)

func TestTheLimitsOfTheAgentsSandboxCommand(t *testing.T) {
	t.Parallel()
	r, _ := newStackRepo(t, idleAnchor+`
services:
  app: {<<: *idle, environment: {SETTING: approved}}
  site: {<<: *idle, volumes: [./site:/site]}
  twin: {<<: *idle, image: twin, build: {dockerfile_inline: "FROM ${IDLE_IMAGE}"}}
  proxy: {<<: *idle, image: twin, volumes: ["${OUTSIDE}:/outside"]}
`)
	r = r.with("OUTSIDE=" + t.TempDir())
	r.commitFiles(map[string]string{"site/index": "index"})
	r.agentScript(`
refused() {
	words=$1; shift
	if reply=$(sandbox "$@"); then echo "allowed: $*" >&2; exit 1; fi
	echo "$reply" | grep -qF -- "$words" || { echo "$*: $reply" >&2; exit 1; }
}
for command in logs restart; do refused 'only the user' $command proxy; done
refused 'only the user' exec proxy true
refused 'not a service that you can reach' exec "$1" true
refused 'not a service that you can reach' exec --privileged app true
refused 'not a service that you can reach' restart workspace
refused 'only the user may rebuild' restart --build twin
refused 'unknown flag' restart --branch-definition app
refused 'unknown command' compose up
refused 'limit of 1 MB' exec app echo $(seq 1000000 1135000 | paste -sd ,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,'\n')
[ "$(sandbox ps | cut -d' ' -f1 | xargs)" = 'SERVICE app site twin' ]
[ ! -e /var/run/docker.sock ]
code=0; sandbox exec app sh -c 'exit 7' || code=$?; [ $code = 7 ]

sed -i s/approved/planted/ compose.yaml
sandbox exec app touch /same-container
sandbox restart app
sandbox exec app ls /same-container
[ "$(sandbox exec app printenv SETTING)" = approved ]
rm -r site; ln -s /etc site
refused 'symbolic link' restart app
echo all held`, "share: proxy")
	t.Cleanup(func() { r.must("clean", "other", "topic", "--images") })
	r.start("other")
	r.start("topic")
	r.sandbox("agent", "topic", "--", r.container("other", "app")).Assert(t, icmd.Expected{Out: "all held"})
	assertFails(t, r.sandbox("compose", "topic", "--", "ps"), 1, "symbolic link")

	assert.Equal(t, r.must("compose", "other", "--", "run", "--rm", "--no-TTY", "site", "cat", "/site/index"), "index")
	r.sandbox("compose", "other", "--", "exec", "--no-TTY", "app", "false").Assert(t, icmd.Expected{ExitCode: 1})
}

func TestALinkMadeDuringARestartIsNotMounted(t *testing.T) {
	t.Parallel()
	r, _ := newStackRepo(t, idleAnchor+"services: {app: {<<: *idle, volumes: [./site:/site]}}")
	r.commitFiles(map[string]string{"site/index": "index"})
	r.write("../outside/secret", "secret")
	r.start("topic")
	// Only the last check can see the link, as a service makes it just before the app starts.
	r.commitFiles(map[string]string{"compose.yaml": idleAnchor + `
services:
  app: {<<: *idle, volumes: [./site:/site], depends_on: {swap: {condition: service_completed_successfully}}}
  swap: {<<: *idle, volumes: [".:/code"], command: [sh, -c, "rm -r /code/site; ln -s ` + r.path("../outside") + ` /code/site"]}`})
	assertFails(t, r.sandbox("restart", "topic", "app"), 1, "symbolic link")
	assert.Equal(t, r.runningServices("topic"), "workspace")
	assert.Equal(t, r.sh("topic", "echo awake"), "awake")
}

func TestDataFromTheUsersOwnStack(t *testing.T) {
	t.Parallel()
	r, _ := newStackRepo(t, idleAnchor+`
name: ${UNIQUE}
services:
  app: {<<: *idle, volumes: [named:/named, ./data:/data]}
volumes: {named: {}}
`)
	r.commitFiles(map[string]string{".gitignore": "data/\n", "data/rows": "bound"})
	r.stockCompose("up", "--detach")
	t.Cleanup(func() { r.stockCompose("down", "--volumes") })
	r.stockCompose("exec", "app", "sh", "-c", "echo named >/named/rows")

	for branch, mode := range map[string]string{"mounted": "mount", "copied": "copy"} {
		r.start(branch, "--data-from", ".", "--mode", mode)
		assert.Equal(t, r.shIn(branch, "app", "cat /named/rows /data/rows; echo changed >/data/rows"), "named\nbound")
	}
	assert.Equal(t, r.stockCompose("exec", "app", "cat", "/data/rows"), "bound")
}
