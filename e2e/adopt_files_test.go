package e2e

import (
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

const layeredStack = idleAnchor + `
include: [parts/compose.yaml]
services:
  app:
    extends: {file: base.yaml, service: base}
    env_file: [app.env, .env]
    environment: {FROM_DOTENV: "${WORD}", PRICE: "$$5"}
    secrets: [token]
    configs: [{source: settings, target: /settings}, {source: inline, target: /inline}]
    volumes: [".:/app", /app/node_modules]
    container_name: api
    ports: ["3000:3000"]
    networks: {back: {ipv4_address: 172.29.77.10}}
  worker: {<<: *idle, profiles: [dev], deploy: {replicas: 2}, ports: ["8000-8001:80"], depends_on: [unused]}
  unused: {<<: *idle, deploy: {replicas: 0}}
  job: {<<: *idle, command: ["true"]}
  debug: {<<: *idle, profiles: [debug]}
networks:
  back: {ipam: {config: [{subnet: 172.29.77.0/24, gateway: 172.29.77.1}]}}
secrets:
  token: {file: token.txt}
configs:
  settings: {file: settings.txt}
  inline: {content: "inline-${WORD}\n"}
`

func newLayeredRepo(t *testing.T) user {
	t.Helper()
	r, _ := newStackRepo(t, layeredStack)
	r.commitFiles(map[string]string{
		"compose.override.yaml": "services: {app: {environment: {OVERRIDDEN: override}}}\n",
		"base.yaml":             idleAnchor + "services: {base: {<<: *idle, environment: {EXTENDED: base}}}\n",
		"parts/compose.yaml":    idleAnchor + "services: {part: {<<: *idle, volumes: ['./files:/files']}}\n",
		"parts/files/note":      "main\n",
		"app.env":               "FROM_FILE=file\n",
		"settings.txt":          "settings\n",
		"package.json":          "{}\n",
		".gitignore":            ".env\ntoken.txt\nnode_modules\n",
		".env":                  "WORD=dotenv\nCOMPOSE_PROFILES=dev\n",
		"token.txt":             "token\n",
	})
	return r
}

// The definition is the branch's, so that all these files are read from the approved copy.
func TestAdoptedComposeFeatures(t *testing.T) {
	t.Parallel()
	r := newLayeredRepo(t)
	r.git("switch", "--create", "topic")
	r.commitFiles(map[string]string{"app.env": "FROM_FILE=changed\n"})
	r.git("switch", "main")
	assertContains(t, r.start("topic", "--branch-definition").Stderr(), "+++ b/app.env\n@@ -1 +1 @@\n-FROM_FILE=file\n+FROM_FILE=changed\n")

	eventually(t, "only the job has exited", func() bool {
		return r.runningServices("topic") == "app part worker worker workspace workspace-localhost"
	})
	assert.Equal(t, r.inspect("topic").State, "running")
	assert.Equal(t, r.shIn("topic", "app", `echo $EXTENDED $OVERRIDDEN $FROM_FILE $FROM_DOTENV $WORD $PRICE $FEATURE_NAME
		cat /run/secrets/token /settings /inline`), "base override changed dotenv dotenv $5 topic\ntoken\nsettings\ninline-dotenv")

	r.worktree("topic").write("parts/files/note", "branch\n")
	assert.Equal(t, r.shIn("topic", "part", "cat /files/note"), "branch")

	// The app is not on the default network.
	address := r.shIn("topic", "app", "touch /app/node_modules/from-app; hostname -i")
	assert.Equal(t, strings.Fields(r.sh("topic", "touch node_modules/from-workspace; getent hosts api"))[0], address)
	assert.Equal(t, r.worktree("topic").run("ls", "-A", "node_modules"), "")
}

func TestAdoptedConfigSuitsStockComposeWithoutAnEngine(t *testing.T) {
	t.Parallel()
	r := newLayeredRepo(t)
	offline := r.elsewhere()
	for _, format := range []string{"yaml", "json"} {
		file := r.home + "/printed." + format
		r.write(file, offline.must("config", "unborn", "--format", format))
		accepted := strings.Fields(offline.in(r.home).stockCompose("--file", file, "config", "--services"))
		slices.Sort(accepted)
		assert.Equal(t, strings.Join(accepted, " "), "app job part unused worker workspace workspace-localhost", format)
	}
	r.assertNoSandbox()
}
