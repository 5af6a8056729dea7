package e2e

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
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
  worker: {<<: *idle, deploy: {replicas: 2}, ports: ["8000-8001:80"], depends_on: [unused]}
  unused: {<<: *idle, deploy: {replicas: 0}}
  chosen: {<<: *idle, profiles: [dev]}
  debug: {<<: *idle, profiles: [debug]}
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
		".gitignore":            ".env\ntoken.txt\n*.local\n",
		".worktreeinclude":      "listed.local\n",
		".env":                  "WORD=dotenv\nCOMPOSE_PROFILES=dev\n",
		"token.txt":             "token\n",
		"listed.local":          "listed\n",
		"unlisted.local":        "unlisted\n",
	})
	return r
}

func TestAdoptedComposeFeatures(t *testing.T) {
	t.Parallel()
	r := newLayeredRepo(t)
	r.start("topic")

	assert.Equal(t, r.runningServices("topic"), "app chosen part worker worker workspace")
	assert.Equal(t, r.inspect("topic").State, "running")
	assert.Equal(t, r.shIn("topic", "app", "echo $EXTENDED $OVERRIDDEN $FROM_FILE $FROM_DOTENV $WORD $PRICE $FEATURE_NAME"),
		"base override file dotenv dotenv $5 topic")
	assert.Equal(t, r.shIn("topic", "app", "cat /run/secrets/token /settings /inline"), "token\nsettings\ninline-dotenv")

	host := r.worktree("topic")
	host.write("parts/files/note", "branch\n")
	assert.Equal(t, r.shIn("topic", "part", "cat /files/note"), "branch")
	assert.Equal(t, host.read("listed.local"), "listed")
	assert.Assert(t, !host.exists("unlisted.local"))
}

func TestAdoptedConfigSuitsStockComposeWithoutAnEngine(t *testing.T) {
	t.Parallel()
	fixed, _ := newStackRepo(t, fixedStack)
	shop, _ := newStackRepo(t, shopStack)
	for services, r := range map[string]user{
		"app chosen part unused worker workspace": newLayeredRepo(t),
		"store web workspace workspace-localhost": fixed,
		"app db workspace workspace-localhost":    shop,
	} {
		offline := r.elsewhere()
		for _, format := range []string{"yaml", "json"} {
			file := r.home + "/printed." + format
			r.write(file, offline.must("config", "unborn", "--format", format))
			accepted := strings.Fields(offline.in(r.home).stockCompose("--file", file, "config", "--services"))
			assert.Check(t, cmp.Len(accepted, len(strings.Fields(services))), format)
			for service := range strings.FieldsSeq(services) {
				assert.Check(t, cmp.Contains(accepted, service), format)
			}
		}
		r.assertNoSandbox()
	}
}

func TestAdoptedBuildIsPerBranch(t *testing.T) {
	t.Parallel()
	r, unique := newStackRepo(t, idleAnchor+`
services:
  app: {<<: *idle, image: "${UNIQUE}:dev", build: {context: ., args: {BASE: "${IDLE_IMAGE}"}}}
`)
	r.commitFiles(map[string]string{"Dockerfile": "ARG BASE\nFROM $BASE\nCOPY change.txt /\n", "change.txt": "main\n"})
	tag := unique + ":dev"
	r.run("docker", "tag", nodeImage(), tag)
	t.Cleanup(func() { r.run("docker", "rmi", tag) })
	imageID := func() string { return r.run("docker", "inspect", "--format", "{{.Id}}", tag) }
	before := imageID()

	for _, branch := range []string{"one", "two"} {
		r.createBranch(branch, branch)
		r.start(branch)
	}
	assert.Equal(t, r.shIn("one", "app", "cat /change.txt"), "one")
	assert.Equal(t, r.shIn("two", "app", "cat /change.txt"), "two")
	r.must("clean", "one", "two", "--images")
	assert.Equal(t, imageID(), before)
}

func TestAdoptedWorkspaceService(t *testing.T) {
	t.Parallel()
	r, _ := newStackRepo(t, `
services:
  workspace:
    image: ${GIT_IMAGE}
    environment: {OWN: mine}
    volumes: [".:/workspace"]
`)
	image := newRepo(t).gitImage()
	r = r.with("GIT_IMAGE=" + image)
	r.start("topic")
	assert.Equal(t, r.runningServices("topic"), "workspace")
	assert.Equal(t, r.sh("topic", "echo $OWN $(git branch --show-current)"), "mine topic")
	assert.Equal(t, r.runningImage("topic"), image)
}

func TestAdoptedDependencyFoldersStayOutOfTheWorktree(t *testing.T) {
	t.Parallel()
	r, _ := newStackRepo(t, idleAnchor+"services: {app: {<<: *idle, volumes: ['.:/app', /app/node_modules]}}\n")
	r.commitFiles(map[string]string{"package.json": "{}\n", ".gitignore": "node_modules\n"})
	r.start("topic")

	r.shIn("topic", "app", "touch /app/node_modules/from-app")
	r.sh("topic", "mkdir -p node_modules; touch node_modules/from-workspace")
	assert.Check(t, !r.worktree("topic").exists("node_modules/from-app"))
	assert.Check(t, !r.worktree("topic").exists("node_modules/from-workspace"))
}
