package gitsync

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
)

// The suite runs against a local folder. With the build tag "engine" it runs
// against a container, which has testRoot mounted at the same path.
var (
	testRoot     string
	testExecutor Executor = localFolder{}
	useContainer func() (stop func())
)

func TestMain(m *testing.M) {
	os.Exit(gittest.Isolate(func() int {
		dir, err := os.MkdirTemp("", "gitsync-")
		if err != nil {
			panic(err)
		}
		defer os.RemoveAll(dir)
		if testRoot, err = filepath.EvalSymlinks(dir); err != nil {
			panic(err)
		}
		// Else each commit starts a second git, only to find that there is nothing to clean up.
		if err := exec.Command("git", "config", "--global", "maintenance.auto", "false").Run(); err != nil {
			panic(err)
		}
		if useContainer != nil {
			defer useContainer()()
		}
		return m.Run()
	}))
}

type localFolder struct{}

func (localFolder) Exec(_ context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) error {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdout, cmd.Stderr = stdout, stderr
	pipe, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(pipe, stdin)
		_ = pipe.Close()
	}()
	return cmd.Run()
}

type testingT interface {
	gittest.T
	Cleanup(func())
}

// pair is a host's worktree on branch "topic", and its sandbox.
type pair struct {
	t               testingT
	main, host, box gittest.Dir
	*Syncer
}

func tempDir(t testingT) string {
	dir, err := os.MkdirTemp(testRoot, "")
	assert.NilError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func newMain(t testingT) gittest.Dir { return newMainIn(t, tempDir(t)) }

func newMainIn(t testingT, dir string) gittest.Dir {
	main := gittest.Init(t, filepath.Join(dir, "main"))
	main.Commit("lines.txt", "1\n2\n3\n4\n5\n6\n7\n8\n9\n")
	main.Commit(".gitignore", ".env\nbuild/\n")
	return main
}

// copied returns a sandbox in copy mode, with its code.
func copied(t *testing.T) *pair {
	t.Parallel()
	return startedPair(t, false)
}

// mounted returns a sandbox in mount mode, with its code.
func mounted(t *testing.T) *pair {
	t.Parallel()
	return startedPair(t, true)
}

// attach gives main the branch "topic", a worktree, and a sandbox that has no code yet.
func attach(t testingT, main gittest.Dir, shared bool) *pair {
	return attachIn(t, tempDir(t), main, shared)
}

func attachIn(t testingT, dir string, main gittest.Dir, shared bool) *pair {
	worktree := filepath.Join(dir, "host")
	main.Git("worktree", "add", "--quiet", "-b", "topic", worktree)
	return newPair(t, dir, main, worktree, "topic", shared)
}

// newPair keeps the sandbox and its state in dir.
func newPair(t testingT, dir string, main gittest.Dir, worktree, branch string, shared bool) *pair {
	p := &pair{t: t, main: main, host: gittest.Dir{T: t, Path: worktree}, box: gittest.Dir{T: t, Path: filepath.Join(dir, "box")}}
	repo, err := git.Open(context.Background(), main.Path)
	assert.NilError(t, err)
	tree, err := repo.At(context.Background(), worktree)
	assert.NilError(t, err)
	layout := Layout{GitDir: p.box.Join(".git"), WorkTree: p.box.Path}
	assert.NilError(t, os.MkdirAll(p.box.Path, 0o755))
	if shared {
		layout = Layout{GitDir: p.box.Path, WorkTree: worktree, SharedWorktree: true, Alternates: repo.ObjectDirs()}
		p.box = gittest.Dir{T: t, Path: worktree, Env: []string{"GIT_DIR=" + layout.GitDir, "GIT_WORK_TREE=" + worktree}}
	}
	p.Syncer = &Syncer{
		Repo: repo, Worktree: tree, Branch: branch, Base: "main", Archive: Archive{Repo: repo, ID: "test"},
		StateDir: filepath.Join(dir, "state"), Layout: layout, Executor: testExecutor,
	}
	t.Cleanup(p.Close)
	return p
}

// originals holds, for each mode, the folder of a started pair that no test changes.
var originals = struct {
	sync.Mutex
	dirs map[bool]string
}{dirs: map[bool]string{}}

func originalPair(t testingT, shared bool) string {
	originals.Lock()
	defer originals.Unlock()
	if originals.dirs[shared] == "" {
		dir, err := os.MkdirTemp(testRoot, "original-")
		assert.NilError(t, err)
		attachIn(t, dir, newMainIn(t, dir), shared).started().Close()
		originals.dirs[shared] = dir
	}
	return originals.dirs[shared]
}

// startedPair returns a sandbox of newMain's repository, with its code. It is a copy of
// the original, since a start runs as many programs as the rest of a typical test.
func startedPair(t testingT, shared bool) *pair {
	dir := tempDir(t)
	assert.NilError(t, copyPair(originalPair(t, shared), dir))
	main := gittest.Dir{T: t, Path: filepath.Join(dir, "main")}
	p := newPair(t, dir, main, filepath.Join(dir, "host"), "topic", shared)
	// The indexes still hold the original files' times and inodes.
	p.host.Git("update-index", "--refresh")
	if !shared {
		p.box.Git("update-index", "--refresh")
	}
	// An empty round opens the session and sends the settings, whose digest covers the paths.
	p.must(p.run(context.Background(), func(*round) error { return nil }))
	return p
}

// copyPair copies a folder, and points the paths in its files at the copy.
func copyPair(from, to string) error {
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		target := to + strings.TrimPrefix(path, from)
		if entry.IsDir() {
			return os.MkdirAll(target, 0o755)
		}
		// The original's session may still be removing its scratch files.
		if strings.HasPrefix(entry.Name(), "sandbox-input.") || strings.HasPrefix(entry.Name(), "sandbox-index.") {
			return nil
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		return os.WriteFile(target, bytes.ReplaceAll(content, []byte(from), []byte(to)), 0o644)
	})
}

// reopen starts afresh, as the next command would.
func (p *pair) reopen() {
	p.Close()
	var err error
	p.Repo, err = git.Open(context.Background(), p.main.Path)
	assert.NilError(p.t, err)
	p.Worktree, err = p.Repo.At(context.Background(), p.host.Path)
	assert.NilError(p.t, err)
	p.Archive.Repo, p.Executor = p.Repo, testExecutor
}

func (p *pair) must(result Result, err error) Result {
	p.t.Helper()
	assert.NilError(p.t, err)
	return result
}

func (p *pair) started() *pair {
	p.t.Helper()
	p.must(p.Start(context.Background()))
	return p
}

func (p *pair) in() Result {
	p.t.Helper()
	return p.must(p.In(context.Background(), false))
}

func (p *pair) out() Result {
	p.t.Helper()
	return p.must(p.Out(context.Background()))
}

// stopped runs a sync-out that must fail with E, and leave the host as it was.
func stopped[E error](p *pair) E {
	p.t.Helper()
	before := picture(p.host)
	_, err := p.Out(context.Background())
	typed, ok := errors.AsType[E](err)
	assert.Assert(p.t, ok, "got %v", err)
	assert.Equal(p.t, picture(p.host), before)
	return typed
}

// picture describes a side's commit, index, status and files, by other means than sync's.
func picture(d gittest.Dir) string {
	d.T.Helper()
	head, _ := d.Try("rev-parse", "--verify", "--quiet", "HEAD")
	lines := []string{head, d.Git("ls-files", "--stage"), status(d)}
	for _, name := range slices.Sorted(strings.SplitSeq(d.Git("ls-files", "-z", "--cached", "--others", "--exclude-standard"), "\x00")) {
		if info, err := os.Lstat(d.Join(name)); err == nil && !info.IsDir() {
			link, _ := os.Readlink(d.Join(name))
			content, _ := os.ReadFile(d.Join(name))
			lines = append(lines, fmt.Sprintf("%q executable=%t link=%q %q", name, info.Mode()&0o100 != 0, link, content))
		}
	}
	return strings.Join(lines, "\n")
}

func status(d gittest.Dir) string {
	d.T.Helper()
	return d.Git("--no-optional-locks", "status", "--porcelain", "--untracked-files=all", "--ignore-submodules=dirty")
}

func (p *pair) assertSame() {
	p.t.Helper()
	assert.Equal(p.t, picture(p.host), picture(p.box))
}

func (p *pair) assertValid() {
	p.t.Helper()
	p.host.Git("fsck", "--no-dangling")
	p.box.Git("fsck", "--no-dangling")
}

// assertSaved checks that a commit is held by saved work, and not by the pin alone.
func (p *pair) assertSaved(commit string) {
	p.t.Helper()
	assert.Assert(p.t, p.main.Git("for-each-ref", "--contains", commit, p.Archive.Prefix()) != "", "%s is not saved", commit)
}

func subjects(d gittest.Dir) string {
	return strings.ReplaceAll(d.Git("log", "--reverse", "--topo-order", "--format=%s", "main..HEAD"), "\n", "; ")
}

func editLine(d gittest.Dir, number, text string) {
	d.Write("lines.txt", strings.Replace(d.Read("lines.txt"), number+"\n", text+"\n", 1))
}
