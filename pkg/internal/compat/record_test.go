//go:build release

package compat

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/creack/pty"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/icmd"
)

// subnets is a range that a host is unlikely to have a route to. Such a route would make a start choose anew.
const subnets = "subnets: 198.19.0.0/20"

const shopStack = `x-idle: &idle
  image: ${IDLE_IMAGE}
  command: [tail, -f, /dev/null]
  stop_signal: SIGKILL
services:
  web:
    <<: *idle
    container_name: shop-web
    environment: {DATABASE_URL: "postgres://db/shop", PUBLIC_URL: "http://localhost:8000"}
    ports: ["8000:80", "5353:53/udp"]
    volumes: [".:/app", "modules:/app/node_modules"]
    networks: [default, back]
    depends_on: {migrate: {condition: service_completed_successfully}}
  worker:
    <<: *idle
    volumes: ["~/outside:/outside:ro"]
    develop:
      watch: [{path: ./static, action: sync, target: /static, ignore: [drafts]}]
  migrate:
    <<: *idle
    command: ["true"]
    depends_on: {db: {condition: service_healthy}}
  db:
    image: ${POSTGRES_IMAGE}
    environment: {POSTGRES_PASSWORD: secret}
    ports: ["5432:5432"]
    networks: [back]
    healthcheck: {test: [CMD, pg_isready, -h, 127.0.0.1], interval: 1s, retries: 200}
networks: {back: {}}
volumes: {modules: {}}
`

// overlay binds a part of the repository, which in copy mode only a newer engine can start.
const overlay = "services: {web: {env_file: web.env, volumes: ['./static:/static:ro']}}\n"

// TestRecordFixtures has a release's binary make sandboxes on a real engine, and keeps what it wrote and printed.
func TestRecordFixtures(t *testing.T) {
	name, binary := os.Getenv(recordVariable), os.Getenv("E2E_RELEASED")
	assert.Assert(t, name != "" && binary != "", "run this with `make fixtures RELEASE=TAG`")
	plain := newUser(t, binary, os.Getenv("DOCKER_HOST"))
	release := describeEngine(plain)
	u := plain.with(release.Images...)

	files := map[string]string{}
	repos := map[string]func(user){
		"app": useTemplate, "shop": adoptStack, "contained": containNetwork, "edited": syncDefinition,
	}
	for repo, use := range repos {
		u.git(".", "init", repo)
		t.Cleanup(func() {
			for branch := range strings.FieldsSeq(u.must(repo, "list", "-q")) {
				u.must(repo, "clean", "--force", branch)
			}
		})
		use(u)
		files[repo+"/history"] = u.git(repo, "fast-export", "--branches")
		for name, content := range readTree(t, u.path(repo+"/.git/sandbox")) {
			if path.Ext(name) != ".lock" {
				files[repo+"/sandbox/"+name] = content
			}
		}
	}
	files["registry.json"] = u.read("state/registry.json")

	release.Commands = commandsToRecord(t)
	for _, c := range release.Commands {
		files["output/"+c.Name] = plain.output(c, release.Images)
	}
	encoded, err := json.MarshalIndent(release, "", "  ")
	assert.NilError(t, err)
	files["release.json"] = string(encoded) + "\n"

	for file, content := range move(t, files, u.machine.replacements(neutral)) {
		writeFile(t, filepath.Join(testdata(), name, file), content)
	}
}

func describeEngine(u user) manifest {
	ask := func(args ...string) string {
		result := icmd.RunCmd(u.command(".", append([]string{"docker"}, args...)...))
		return strings.TrimSpace(result.Assert(u.t, icmd.Success).Stdout())
	}
	cores, err := strconv.Atoi(ask("info", "--format", "{{.NCPU}}"))
	assert.NilError(u.t, err)
	images := []string{
		"IDLE_IMAGE=" + cmp.Or(os.Getenv("SANDBOX_NODE_IMAGE"), "node:22.22.0-bookworm-slim"),
		"POSTGRES_IMAGE=" + cmp.Or(os.Getenv("SANDBOX_POSTGRES_IMAGE"), "postgres:17.7-bookworm"),
	}
	for _, variable := range os.Environ() {
		if strings.HasPrefix(variable, "SANDBOX_") && strings.Contains(variable, "_IMAGE=") {
			images = append(images, variable)
		}
	}
	return manifest{APIVersion: ask("version", "--format", "{{.Server.APIVersion}}"), Cores: cores, Images: images}
}

func commandsToRecord(t *testing.T) []recordedCommand {
	commands := []recordedCommand{
		{Name: "adopted-mount.yaml", Repo: "shop", Args: []string{"config", "mounted"}},
		{Name: "adopted-copy.yaml", Repo: "shop", Args: []string{"config", "proposal"}},
		{Name: "adopted-mount.json", Repo: "shop", Args: []string{"config", "mounted", "--format", "json"}},
		{Name: "contained.yaml", Repo: "contained", Args: []string{"config", "topic"}},
		{Name: "env.txt", Repo: "shop", Args: []string{"env", "mounted"}},
		{Name: "port.txt", Repo: "shop", Args: []string{"port", "mounted"}},
		{Name: "list.txt", Repo: "shop", Args: []string{"list", "--format", "{{.Branch}} {{.Folder}} {{.PortList}}"}},
		{Name: "network-log.json", Repo: "contained", Args: []string{"network", "log", "topic", "--format", "json"}},
		{Name: "untrusted.txt", Repo: "edited", Args: []string{"config", "main"}, ExitCode: 1},
	}
	configs := map[string]string{
		"addons": "addons: [localstack, postgres, redis]\nworkspace: {ports: [3000]}\nenv: [DEBUG=1]\n",
		"overlay": "compose: [shop.yaml, overlay.yaml]\nworkspace: {service: web}\n" +
			"variables: {IDLE_IMAGE: node, POSTGRES_IMAGE: postgres}\n",
	}
	templates, err := filepath.Glob("../../../compose-templates/*/compose.yaml")
	assert.NilError(t, err)
	for _, file := range templates {
		name := filepath.Base(filepath.Dir(file))
		configs[name] = "template: " + name + "\n"
	}
	for _, name := range slices.Sorted(maps.Keys(configs)) {
		config := configs[name]
		commands = append(commands,
			recordedCommand{Name: name + "-mount.yaml", Repo: "app", Args: []string{"config", "mounted"}, Config: config},
			recordedCommand{Name: name + "-copy.yaml", Repo: "app", Args: []string{"config", "copied"}, Config: config},
		)
	}
	return commands
}

func (u user) commit(repo string, files map[string]string) {
	u.t.Helper()
	for name, content := range files {
		u.write(repo+"/"+name, content)
	}
	u.git(repo, "add", "--all")
	u.git(repo, "commit", "--message", "Describe the stack")
}

func (u user) sh(repo, branch, script string) {
	u.t.Helper()
	u.must(repo, "exec", branch, "--", "sh", "-ec", script)
}

// useTemplate leaves a sandbox in each mode, with publish.json and scenario.json.
func useTemplate(u user) {
	u.commit("app", map[string]string{
		"sandbox.yaml":             "network: {" + subnets + "}\n",
		"shop.yaml":                shopStack,
		"overlay.yaml":             overlay,
		"web.env":                  "STAGE=dev\n",
		"static/page":              "Hello\n",
		"scenarios/cli/greet.yaml": "setup: echo Ada >name.txt\ncommand: cat name.txt\nexpect: {reply: Ada}\n",
	})
	u.git(".", "init", "--bare", "origin.git")
	u.git("app", "remote", "add", "origin", u.path("origin.git"))
	u.git("app", "push", "--set-upstream", "origin", "main")

	u.must("app", "start", "mounted", "-d", "-y")
	u.sh("app", "mounted", "git commit --allow-empty -m Published")
	u.must("app", "publish", "mounted")

	u.must("app", "start", "copied", "-d", "-y", "--mode", "copy")
	u.sh("app", "copied", "git commit --allow-empty -m Inside; echo a >stashed; git stash -u; echo b >loose")
	u.must("app", "sync-out", "copied")

	u.must("app", "scenario", "provision", "cli:greet")
}

// adoptStack leaves stack.json, shared.json, the digest `approved`, and `guards` for limits alone.
func adoptStack(u user) {
	u.commit("shop", map[string]string{
		"sandbox.yaml":     "network: {" + subnets + "}\nlimits: {memory: 1g}\n",
		"compose.yaml":     shopStack,
		"compose.dev.yaml": "services: {web: {volumes: ['./static:/static:ro']}}\n",
		"static/page":      "Hello\n",
	})
	u.git("shop", "switch", "--create", "proposal")
	u.commit("shop", map[string]string{"compose.dev.yaml": "services: {web: {environment: {STAGE: proposed}}}\n"})
	u.git("shop", "switch", "main")

	// Only a terminal is asked which stack is meant, and then whether to create the branch.
	start := exec.Command(u.plugin, "start", "mounted", "-d", "--share", "worker")
	start.Dir, start.Env = u.path("shop"), u.env
	terminal, err := pty.Start(start)
	assert.NilError(u.t, err)
	defer terminal.Close()
	_, err = terminal.WriteString("2\ny\n")
	assert.NilError(u.t, err)
	printed, _ := io.ReadAll(terminal) // a terminal ends with an error
	assert.NilError(u.t, start.Wait(), "%s", printed)

	u.must("shop", "start", "proposal", "-d", "-y", "--mode", "copy", "--branch-definition")
}

// containNetwork leaves network.json, and `guards` for every kind of setting.
func containNetwork(u user) {
	u.commit("contained", map[string]string{
		"sandbox.yaml": "network: {" + subnets + `, allow: [allowed.test, "*.wild.test:8443", 198.19.200.0/24]}` +
			"\nlimits: {cpus: 0.5, memory: 512m, pids: 1000}\n",
	})
	u.must("contained", "start", "topic", "-d", "-y")
	// The workspace asks the gateway for itself, by name and by address.
	u.sh("contained", "topic", `for host in workspace $(hostname -i); do curl -s --noproxy none "$host:8080" || true; done`)
	u.must("contained", "stop", "topic")
	u.must("contained", "start", "topic", "-d", "-y")
}

// syncDefinition leaves trusted.json.
func syncDefinition(u user) {
	u.commit("edited", map[string]string{"sandbox.yaml": "network: {" + subnets + "}\n"})
	u.must("edited", "start", "main", "-d", "-y", "--mode", "copy")
	u.sh("edited", "main", "echo 'env: [EDITED=1]' >>sandbox.yaml; git commit -am 'Change the definition'")
	u.must("edited", "sync-out", "main")
}
