package e2e

import (
	"crypto/rand"
	"os"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

// newProject returns a repository with these files committed. Its user is not root, who could write to any volume.
func newProject(t *testing.T, files map[string]string) user {
	t.Helper()
	u, _ := asUnknownUser(newUser(t))
	r := u.install().initRepo("app")
	for name, content := range files {
		r.write(name, content)
	}
	r.git("add", ".")
	r.git("commit", "--message", "Add the project")
	return r
}

// assertOutOfWorktree checks that what a sandbox put in a folder did not reach the host.
func (u user) assertOutOfWorktree(branch, folder string) {
	u.t.Helper()
	entries, err := os.ReadDir(u.worktree(branch).path(folder))
	assert.Assert(u.t, len(entries) == 0 && (err == nil || os.IsNotExist(err)), "%s holds %v: %v", folder, entries, err)
	assert.Equal(u.t, u.worktree(branch).git("status", "--porcelain"), "")
}

// uniqueName is for a package that no earlier run can have left in the shared caches.
func uniqueName() string { return "p" + strings.ToLower(rand.Text()) }

func TestNodeTemplateWithRedis(t *testing.T) {
	t.Parallel()
	name := uniqueName()
	r := newProject(t, map[string]string{
		".gitignore":       "node_modules/\n",
		"package.json":     "{}",
		"sandbox.yaml":     "addons: redis\n",
		"lib/package.json": `{"name": "` + name + `", "version": "1.0.0"}`,
		"lib/index.js":     `module.exports = "installed"`,
		"redis.js": `const url = new URL(process.env.REDIS_URL)
require("net").connect(url.port, url.hostname).end("INCR visits\r\n").pipe(process.stdout)`,
	})
	r.start("a")
	r.start("b", "--mode", "copy")

	use := `node -p 'require("` + name + `")'`
	assert.Equal(t, r.sh("a", `npm install --silent --offline --no-save "/tmp/$(npm pack --silent --offline --pack-destination /tmp ./lib)"; `+use), "installed")
	r.assertOutOfWorktree("a", "node_modules")
	assert.Equal(t, r.run("find", ".", "!", "-user", r.run("id", "-u")), "")
	assertFails(t, r.sandbox("exec", "b", "--", "sh", "-c", use), 1, "Cannot find module")
	assertContains(t, r.sh("b", "touch node_modules/writable; npm cache ls"), name)

	assert.Equal(t, r.sh("a", "node redis.js"), ":1")
	assert.Equal(t, r.sh("b", "node redis.js"), ":1")
	r.must("stop", "a")
	r.start("a")
	assert.Equal(t, r.sh("a", "node redis.js; "+use), ":2\r\ninstalled")
}

func TestPythonTemplate(t *testing.T) {
	t.Parallel()
	r := newProject(t, map[string]string{
		".gitignore":       ".venv/\n",
		"requirements.txt": "",
		"sandbox.yaml":     "hooks: {postSyncIn: python -m venv --without-pip .venv}\n",
		"app.py":           "import sys; print(sys.prefix)",
	})
	r.start("topic")

	assert.Equal(t, r.sh("topic", `bash -lc 'python -c "import app"'; test -w /cache; pip cache dir`), "/workspace/.venv\n/cache/pip")
	r.assertOutOfWorktree("topic", ".venv")
}

func TestGoTemplate(t *testing.T) {
	t.Parallel()
	r := newProject(t, map[string]string{
		"go.mod":  "module app\n\ngo 1.24\n",
		"main.go": `package main; func main() { println("built") }`,
	})
	r.start("topic")

	assert.Equal(t, r.sh("topic", "bash -lc 'go install && app' 2>&1; go env GOMODCACHE GOCACHE"), "built\n/cache/mod\n/cache/build")
	assert.Equal(t, r.worktree("topic").git("status", "--porcelain"), "")
}

func TestRubyTemplateWithNodeForAMonorepo(t *testing.T) {
	t.Parallel()
	r := newProject(t, map[string]string{
		".gitignore":            "node_modules/\nGemfile.lock\n",
		"Gemfile":               `gem "minitest"`,
		"package.json":          "{}",
		"apps/web/package.json": "{}",
		"sum_test.rb":           "require 'minitest/autorun'\nclass SumTest < Minitest::Test\n  def test_sum = assert_equal(2, 1 + 1)\nend\n",
	})
	r.start("topic", "--mode", "copy")

	assertContains(t, r.sh("topic", "bash -lc 'bundle install --local && bundle exec ruby sum_test.rb'"), "1 runs, 1 assertions, 0 failures")
	assert.Equal(t, r.sh("topic", `touch "$GEM_HOME/a" apps/web/node_modules/a apps/web/new; npm --version >/dev/null
		mountpoint -q apps/web/node_modules; git status --porcelain`), "?? apps/web/new")
}

// pom pins the plugins to the versions of Debian 12, which the stand-in has.
const pom = `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId><artifactId>sum</artifactId><version>1</version>
  <properties><maven.compiler.release>21</maven.compiler.release></properties>
  <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency></dependencies>
  <build><plugins>
    <plugin><artifactId>maven-clean-plugin</artifactId><version>3.2.0</version></plugin>
    <plugin><artifactId>maven-resources-plugin</artifactId><version>3.3.0</version></plugin>
    <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.10.1</version></plugin>
    <plugin><artifactId>maven-surefire-plugin</artifactId><version>2.22.3</version></plugin>
  </plugins></build>
</project>`

func TestJavaTemplate(t *testing.T) {
	t.Parallel()
	r := newProject(t, map[string]string{
		".gitignore": "target/\n", "pom.xml": pom,
		"src/test/java/SumTest.java": "public class SumTest { @org.junit.Test public void sum() { org.junit.Assert.assertEquals(2, 1 + 1); } }",
	})
	r.start("topic")

	assertContains(t, r.sh("topic", `touch target/stale; mvn --batch-mode clean test; test ! -e target/stale; ls /cache/repository/cached`),
		"Tests run: 1, Failures: 0", "junit")
	r.assertOutOfWorktree("topic", "target")
}
