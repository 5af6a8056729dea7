package agent

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/fs"
	"gotest.tools/v3/icmd"

	templates "github.com/docker-sandbox/docker-sandbox/compose-templates"
)

// mapsProgram stands for Node. It needs a library, and prints its own path and the files that it has loaded.
const mapsProgram = `#include <stdio.h>
#include <unistd.h>
int newer(void);
int main(void) {
	char self[4096] = "";
	readlink("/proc/self/exe", self, sizeof self - 1);
	puts(self);
	FILE *maps = fopen("/proc/self/maps", "r");
	for (int c; (c = getc(maps)) != EOF;) putchar(c);
	return newer();
}`

func TestNodeForMuslBringsItsLoaderAndLibraries(t *testing.T) {
	script, err := templates.FS.ReadFile("agent/musl.js")
	assert.NilError(t, err)
	stage := fs.NewDir(t, "stage", fs.WithDir("node", fs.WithDir("bin")), fs.WithFiles(map[string]string{
		"musl.js": string(script), "main.c": mapsProgram, "library.c": "int newer(void) { return 0; }",
	}))
	inStage := func(args ...string) *icmd.Result {
		env := append(os.Environ(), "LD_LIBRARY_PATH="+stage.Path())
		return icmd.RunCmd(icmd.Cmd{Command: args, Dir: stage.Path(), Env: env})
	}
	inStage("musl-gcc", "-shared", "-fPIC", "-o", "libnewer.so", "library.c").Assert(t, icmd.Success)
	inStage("musl-gcc", "-o", "node/bin/node", "main.c", "-L.", "-lnewer").Assert(t, icmd.Success)
	icmd.RunCommand(stage.Join("node/bin/node")).Assert(t, icmd.Expected{ExitCode: 127, Err: "symbol not found"})
	inStage("node", "musl.js", "node", "/a/folder/with/a/long/name").
		Assert(t, icmd.Expected{ExitCode: 1, Err: "shorter"})

	// As short as /opt/agent/node, which t.TempDir is not.
	final, err := os.MkdirTemp("/tmp", "")
	assert.NilError(t, err)
	defer os.RemoveAll(final)
	inStage("node", "musl.js", "node", final).Assert(t, icmd.Success)
	assert.NilError(t, os.CopyFS(final, os.DirFS(stage.Join("node"))))
	stage.Remove()

	node := filepath.Join(final, "bin/node")
	self, maps, _ := strings.Cut(icmd.RunCommand(node).Assert(t, icmd.Success).Stdout(), "\n")
	assert.Equal(t, self, node, "Node starts itself again by this path")
	assert.Check(t, cmp.Contains(maps, final+"/lib/libnewer.so"))
	for line := range strings.Lines(maps) {
		if at := strings.Index(line, "/"); at >= 0 {
			assert.Check(t, strings.HasPrefix(line[at:], final+"/"), "it loaded %s", line[at:])
		}
	}
}
