package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"gotest.tools/v3/assert"
)

// The baseline's workspace. Like ours, it has node_modules in a volume, and shares npm's cache.
const benchDevService = `
  dev:
    <<: *idle
    working_dir: /app
    environment: {npm_config_cache: /cache/npm}
    volumes: [".:/app", "modules:/app/node_modules", "cache:/cache"]
volumes:
  modules:
  cache: {external: true, name: %s}
`

const benchTest = `const assert = require("node:assert"), React = require("react"), server = require("react-dom/server");
require("node:test")("renders", () => assert.equal(server.renderToStaticMarkup(React.createElement("p")), "<p></p>"));
`

// BenchmarkSecondBranch times a new branch up to its first passing test, once another has installed the same packages.
func BenchmarkSecondBranch(b *testing.B) {
	const install = "npm ci --offline --no-audit --no-fund"
	packages, cache := os.Getenv("E2E_NPM_PACKAGES"), fmt.Sprint("docker-sandbox-node-cache-", os.Getuid())
	assert.Assert(b, packages != "", "E2E_NPM_PACKAGES must be set; `make bench` does that")
	r := newBenchRepo(b, benchStack+fmt.Sprintf(benchDevService, cache))
	r.removeInstallsAtEnd()
	r.run("cp", filepath.Join(packages, "package.json"), filepath.Join(packages, "package-lock.json"), ".")
	r.git("add", "--all")
	r.commitFiles(map[string]string{
		".gitignore": "node_modules\n", "app.test.js": benchTest,
		"sandbox.yaml": "exclude: [dev]\nhooks: {postSyncIn: {run: " + install + ", inputs: [package.json, package-lock.json]}}\n",
	})
	r.run("docker", "run", "--rm", "--volume", cache+":/cache", "--volume", packages+":/packages:ro", nodeImage(),
		"sh", "-ec", fmt.Sprintf("mkdir -p /cache/npm; cp -r /packages/cache/. /cache/npm; chown -R %d /cache", os.Getuid()))
	firstStart := contender{work: func(int) { assertContains(b, r.start("first").Stderr(), "Running postSyncIn") }}.time(0)
	files, _ := strconv.ParseFloat(r.sh("first", "find node_modules -type f | wc -l"), 64)

	stock := func(n int) user { return r.in(fmt.Sprint("../stock-", n)) }
	// A file system is slow to create files just after it has deleted many, as the other side's clean-up does.
	settle := func(int) { r.run("sh", "-c", "sync; sleep 6") }
	compare(b, 0.4, contender{
		before: settle,
		work: func(n int) {
			assertContains(b, r.start(fmt.Sprint("ours-", n)).Stderr(), "Copied the result")
			r.must("exec", fmt.Sprint("ours-", n), "--", "npm", "test")
		},
		after: func(n int) { r.must("clean", fmt.Sprint("ours-", n)) },
	}, contender{
		before: settle,
		work: func(n int) {
			r.git("worktree", "add", stock(n).dir)
			stock(n).run("docker", "compose", "up", "-d", "--wait")
			stock(n).run("docker", "compose", "exec", "dev", "sh", "-c", install+" && npm test")
		},
		after: func(n int) { stock(n).run("docker", "compose", "down", "--volumes") },
	})
	r.reportMemory(b, "start", "last", "-d", "-y")
	b.ReportMetric(files, "files")
	b.ReportMetric(firstStart, "ms-first-start")
}
